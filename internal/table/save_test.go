package table

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kiln/internal/cltype"
)

func save(elements []byte, d Data) (string, error) {
	var text strings.Builder
	d.Read = func(into []byte, offset int) error {
		copy(into, elements[offset:])
		return nil
	}
	err := Save(context.Background(), &text, d)
	return text.String(), err
}

func TestEveryTypeLoadsBackExactly(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for scalar := cltype.Char; scalar <= cltype.Double; scalar++ {
		for i, d := range []Data{{Shape: []int{12_000, 3}}, {Shape: []int{500, 1}, Decimal: ','}, {Shape: []int{2, 300}, Separator: ' '}} {
			elements := make([]byte, d.Shape[0]*d.Shape[1]*scalar.Size())
			_, _ = random.Read(elements)
			for element := range slices.Chunk(elements, scalar.Size()) {
				if math.IsNaN(scalar.Float(element)) {
					_ = scalar.PutFloat(element, math.NaN())
				}
			}
			d.Type = scalar.Type()
			text, err := save(elements, d)
			if err != nil {
				t.Fatal(err)
			}
			table, err := load(text, Options{Scalar: scalar, Decimal: d.Decimal})
			if err != nil || table.Columns != d.Shape[1] || !bytes.Equal(bytes.Join(table.Pieces, nil), elements) {
				t.Errorf("%s in layout %d came back changed: %v", scalar, i, err)
			}
		}
	}
}

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	random, element := rand.New(rand.NewPCG(1, 2)), make([]byte, 8)
	for range 50_000 {
		digits := strconv.FormatUint(random.Uint64()>>random.IntN(64), 10)
		point := random.IntN(len(digits) + 1)
		cell := fmt.Sprintf("-%s.%se%d", digits[:point], digits[point:], random.IntN(70)-55)
		for _, scalar := range []cltype.Scalar{cltype.Float, cltype.Double} {
			want, _ := strconv.ParseFloat(cell, 8*scalar.Size())
			c := converter{notation: notation{mark: '.'}, scalar: scalar}
			if err := c.convert(element, cell); err != nil || math.Float64bits(scalar.Float(element)) != math.Float64bits(want) {
				t.Fatalf("%s as %s is %v, %v", cell, scalar, scalar.Float(element), err)
			}
		}
	}
}

func TestNamesStayText(t *testing.T) {
	names := []string{"=1+1", "+a", "-a", "@a", "\ta", "2024", "1-2", "TRUE", "'a", "time (s)", "a,b"}
	text, err := save(nil, Data{Type: cltype.Int.Type(), Shape: []int{0, len(names)}, Names: names})
	if want := "'=1+1,'+a,'-a,'@a,'\ta,'2024,'1-2,'TRUE,''a,time (s),\"a,b\"\n"; text != want || err != nil {
		t.Errorf("got %q, %v", text, err)
	}
}

func FuzzNamesLoadBack(f *testing.F) {
	for i, name := range []string{"", " a ", "#", "nan", "NA", "a\n#b", `5"`, "a;b;c", "sep=;", "\uFEFFa", "'", "(s)", "a 1", "x;1", "a,12345"} {
		f.Add(name, "b", uint8(i))
		f.Add(name, name, uint8(i+1))
	}
	f.Fuzz(func(t *testing.T, first, second string, choice uint8) {
		names := []string{strings.ToValidUTF8(first, "?"), strings.ToValidUTF8(second, "?")}[:1+choice%2]
		d := Data{Type: cltype.UChar.Type(), Shape: []int{2, len(names)}, Names: names, Separator: ",;\t"[choice/2%3]}
		text, err := save([]byte{1, 2, 3, 4}, d)
		if err != nil {
			if !strings.ContainsAny(first+second, "\r\x00") {
				t.Fatal(err)
			}
			return
		}
		// One column shows no separator.
		if len(names) > 1 || d.Separator == ',' {
			d.Separator = 0
		}
		if table, err := load(text, Options{Separator: d.Separator}); err != nil || !slices.Equal(table.Names, names) || table.Rows != 2 {
			t.Fatalf("%q gave %+v, %v", text, table, err)
		}
	})
}
