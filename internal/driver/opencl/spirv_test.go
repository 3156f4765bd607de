package opencl

import (
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"testing"

	"kiln/internal/driver"
)

func assemble(instructions ...[]uint32) []byte {
	const version, idLimit = 0x10000, 100
	words := []uint32{spirvMagic, version, 0, idLimit, 0}
	for _, instruction := range instructions {
		words = append(words, uint32(len(instruction))<<16|instruction[0])
		words = append(words, instruction[1:]...)
	}
	return bytesOf(words)
}

func withText(text string, instruction ...uint32) []uint32 {
	for word := range slices.Chunk([]byte(text + "\x00\x00\x00\x00")[:len(text)/4*4+4], 4) {
		instruction = append(instruction, binary.LittleEndian.Uint32(word))
	}
	return instruction
}

// storeModule is: kernel void store(global int *out, int) { *out = the second argument; }
func storeModule() []byte {
	const entry, void, integer, pointer, signature, number, out, label = 1, 2, 3, 4, 5, 6, 7, 8
	return assemble([][]uint32{
		{17, 4}, {17, 6}, // OpCapability Addresses, Kernel
		{14, 2, 2}, // OpMemoryModel Physical64 OpenCL
		withText("store", opEntryPoint, 6, entry),
		withText("out", opName, out),
		{opTypeVoid, void},
		{opTypeInt, integer, 32, 0},
		{opTypePointer, pointer, storageCrossWorkgroup, integer},
		{33, signature, void, pointer, integer}, // OpTypeFunction
		{opFunction, void, entry, 0, signature},
		{opFunctionParameter, pointer, out},
		{opFunctionParameter, integer, number},
		{248, label}, {62, out, number}, {253}, {56}, // OpLabel, OpStore, OpReturn, OpFunctionEnd
	}...)
}

func TestSPIRVRuns(t *testing.T) {
	d := openDevice(t)
	program, err := d.Build(driver.Source{IL: storeModule()})
	if !d.Info().SPIRV {
		if !errors.Is(err, driver.ErrUnsupported) {
			t.Fatalf("got %v", err)
		}
		t.Skip("the device takes no SPIR-V")
	}
	ok(t, err)
	loaded := must(d.Load(must(program.Binary())))
	for number, p := range []driver.Program{program, loaded} {
		out := upload(t, d, []int32{-1})
		ok(t, d.Submit(launchOf(kernelsOf(keep(t, d, p))["store"], 1, out, number)))
		expect(t, d, out, int32(number))
	}
}

func TestSPIRVParams(t *testing.T) {
	const entry, helper, integer, float, vector, record, table, scratch, byValue, image, sampler = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	got := must(spirvParams(assemble([][]uint32{
		withText("k", opEntryPoint, 6, entry),
		withText("kernel_arg_type.k.ushort,", opString, 30),
		withText("count", opName, 20),
		withText("struct.Body", opName, record),
		{opTypeInt, integer, 16, 0}, {opTypeFloat, float, 32}, {opTypeVector, vector, float, 4},
		{opTypeStruct, record, float},
		{opTypePointer, table, storageUniformConstant, vector},
		{opTypePointer, scratch, storageWorkgroup, integer},
		{opTypePointer, byValue, storageFunction, record},
		{opTypeImage, image, 0, 2, 0, 0, 0, 0, 0, 1}, {opTypeSampler, sampler},
		{opFunction, 0, entry},
		{opFunctionParameter, integer, 20}, {opFunctionParameter, table, 21}, {opFunctionParameter, scratch, 22},
		{opFunctionParameter, byValue, 23}, {opFunctionParameter, image, 24}, {opFunctionParameter, sampler, 25},
		{opFunction, 0, helper}, {opFunctionParameter, float, 26},
	}...)))
	want := map[string][]driver.Param{"k": {
		{Name: "count", Type: "ushort"},
		{Name: "arg1", Type: "float4*", Class: driver.ConstantPointer, Const: true, ReadOnly: true},
		{Name: "arg2", Type: "short*", Class: driver.LocalPointer},
		{Name: "arg3", Type: "struct Body"},
		{Name: "arg4", Type: "image3d_t", Class: driver.ImageParam},
		{Name: "arg5", Type: "sampler_t", Class: driver.SamplerParam},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if _, err := spirvParams(storeModule()[:4*spirvHeaderWords+4]); err == nil {
		t.Error("read a module cut short")
	}
}

func FuzzSPIRVParams(f *testing.F) {
	f.Add(storeModule())
	f.Fuzz(func(t *testing.T, module []byte) {
		kernels, _ := spirvParams(module)
		for _, params := range kernels {
			if slices.ContainsFunc(params, func(p driver.Param) bool { return p.Name == "" }) {
				t.Errorf("a parameter has no name: %+v", params)
			}
		}
	})
}
