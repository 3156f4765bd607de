package ptx

import (
	"reflect"
	"testing"

	"kiln/internal/driver"
)

func TestDeclaredParams(t *testing.T) {
	got := parse(t, header+`.alias a, b; .metadata_section {
		.metadata 0 { "cl_kernel_arg_addr_space", "global", "constant", "global", "unknown", "unknown" }
		.metadata 1 { "cl_kernel_arg_access_qual", "none", "none", "read_only", "none", "none" }
		.metadata 2 { "cl_kernel_arg_type", "int*", "float*", "image2d_t", "sampler_t", "uint" }
		.metadata 3 { "cl_kernel_arg_type_qual", "restrict const", "const", "", "", "" }
		.metadata 4 { "cl_kernel_arg_name", "in", "table", "image", "how", "n" }
		.metadata 5 { "cl_kernel_arg_info", "k", .b32 5,
		  .metadata_index 0, .metadata_index 1, .metadata_index 2, .metadata_index 3, .metadata_index 4 }
		.metadata 6 { "cl_kernel_arg_name" }
		.metadata 7 { "cl_kernel_arg_info", "nothing", .b32 0, .metadata_index 6 } }`).DeclaredParams()
	want := map[string][]driver.Param{"nothing": nil, "k": {
		{Name: "in", Type: "int*", Class: driver.GlobalPointer, Const: true},
		{Name: "table", Type: "float*", Class: driver.ConstantPointer, Const: true, ReadOnly: true},
		{Name: "image", Type: "image2d_t", Class: driver.ImageParam, ReadOnly: true},
		{Name: "how", Type: "sampler_t", Class: driver.SamplerParam},
		{Name: "n", Type: "uint"},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestDeclaredParamsOfAFailedBuild(t *testing.T) {
	got := parse(t, fixture(t, "constants")).DeclaredParams()
	want := []driver.Param{
		{Name: "out", Type: "int*", Class: driver.GlobalPointer},
		{Name: "in", Type: "int*", Class: driver.ConstantPointer, Const: true, ReadOnly: true},
	}
	if bare, found := got["bare"]; !found || bare != nil || len(got) != 6 || !reflect.DeepEqual(got["looks_up"], want) {
		t.Errorf("got %+v", got)
	}
}
