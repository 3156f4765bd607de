package ptx

import (
	"math/rand/v2"
	"strings"
	"testing"

	"kiln/internal/driver"
)

func TestGridsTileTheRange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		launch, groups := driver.Task{Dims: 3}, [3]int{}
		for axis := range groups {
			groups[axis] = max(1, random.IntN(4)*65535+random.IntN(5)-2)
			launch.Local[axis], launch.Offset[axis] = 1+random.IntN(8), random.IntN(1000)
			launch.Global[axis] = groups[axis] * launch.Local[axis]
		}
		g, next := GridsOf(&launch), [3]int{}
		for index := range g.Count() {
			size, got := g.At(index)
			want := Environment{Dims: 3}
			for axis, first := range next {
				want.FirstGroup[axis], want.Groups[axis] = uint32(first), uint32(groups[axis])
				want.FirstItem[axis] = uint32(launch.Offset[axis] + first*launch.Local[axis])
			}
			if got != want || size[0] != groups[0] || min(size[1], size[2]) < 1 || max(size[1], size[2]) > 65535 {
				t.Fatalf("grid %d of %v is %v with %+v, want %+v", index, groups, size, got, want)
			}
			if next[1] += size[1]; next[1] == groups[1] {
				next[1], next[2] = 0, next[2]+size[2]
			}
		}
		if next != [3]int{0, 0, groups[2]} {
			t.Fatalf("the grids of %v end at %v", groups, next)
		}
	}
}

func TestCheckLaunch(t *testing.T) {
	const limit = 1<<31 - 1
	readsY := &driver.Analysis{ReadsGlobalSize: [3]bool{1: true}, Sizes: []int{4}}
	one := [3]int{1, 1, 1}
	for _, c := range []struct {
		analysis              *driver.Analysis
		global, local, offset [3]int
		bytes                 int
		want                  string
	}{
		{readsY, [3]int{1 << 38, 1, 1}, [3]int{256, 1, 1}, [3]int{limit}, 4, ""},
		{readsY, [3]int{1 << 38, 1, 1}, [3]int{}, [3]int{}, 4, ""},
		{readsY, [3]int{1, limit, 1}, one, [3]int{}, 4, ""},
		{readsY, one, one, [3]int{2, limit + 1}, 4, "offset 2x2147483648x0 is past this device's limit of 2^31 - 1"},
		{readsY, [3]int{1, limit + 1, 1}, [3]int{1, 2, 1}, [3]int{}, 4, "get_global_size cannot return 1x2147483648x1"},
		{nil, [3]int{limit + 1, 1, 1}, [3]int{2, 1, 1}, [3]int{}, 4, "get_global_size cannot return"},
		{readsY, [3]int{limit + 1, 1, 1}, one, [3]int{}, 4, "2147483648 groups in dimension 0"},
		{readsY, [3]int{1, 1, 65536}, one, [3]int{0, 0, limit - 100}, 4, "65536 groups in dimension 2"},
		{readsY, [3]int{1, 1, 1 << 32}, [3]int{}, [3]int{}, 4, "groups in dimension 2"},
		{readsY, [3]int{1, 1 << 24, 1 << 24}, one, [3]int{}, 4, "more than can be launched"},
		{readsY, one, one, [3]int{}, 8, "parameter n takes 4 bytes, not 8"},
		{nil, one, one, [3]int{}, 8, ""},
	} {
		err := CheckLaunch(&driver.KernelInfo{Params: []driver.Param{{Name: "n"}}, Analysis: c.analysis},
			&driver.Task{Dims: 3, Global: c.global, Local: c.local, Offset: c.offset, Args: []driver.Arg{{Value: make([]byte, c.bytes)}}})
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}
