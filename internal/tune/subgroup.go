package tune

import (
	"encoding/binary"
	"errors"

	"kiln/internal/clsource"
	"kiln/internal/cltype"
	"kiln/internal/compute"
)

// widestSubgroup is a group large enough to fill the sub-groups of any known device.
const widestSubgroup = 128

const countLanes = `#include <kiln/subgroup.h>
kernel void count_lanes(global uint *out) {
  uint lanes = kiln_subgroup_add(1u);
  if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) *out = lanes;
}`

// SubgroupSize counts the work-items in the first sub-group of a group of the
// given size. An all-zero size stands for one wide row.
func SubgroupSize(device *compute.Device, local [3]int) (int, error) {
	if device.Recording() {
		return 0, errors.New("it runs a kernel and waits, so it cannot be called while recording")
	}
	program, err := device.Compile(clsource.Request{Text: countLanes})
	if err != nil {
		return 0, err
	}
	defer program.Release()
	out, err := device.NewBuffer(cltype.UInt.Type(), 1)
	if err != nil {
		return 0, err
	}
	defer out.Release()

	kernel := program.Kernels[0]
	if local == [3]int{} {
		local = [3]int{min(widestSubgroup, kernel.Info.MaxWorkGroupSize, device.Info().MaxWorkItemSizes[0]), 1, 1}
	}
	oneGroup := compute.Range{Local: local}
	oneGroup.Dims, oneGroup.Global = len(local), local
	if err := kernel.Run(oneGroup, out); err != nil {
		return 0, err
	}
	var lanes [4]byte
	err = out.Read(lanes[:], 0)
	return int(binary.NativeEndian.Uint32(lanes[:])), err
}
