package nvrtc_test

import (
	"fmt"
	"strings"
	"testing"

	"kiln/internal/compile"
)

func TestStructsAreTakenFromParameters(t *testing.T) {
	_, kernels := build(t, `
		struct Base { char tag; };
		struct __attribute__((packed)) Packed { char flag; int count; };
		template <class T> struct __align__(32) Item : Base { float3 place; T mass[2]; Packed packed; bool alive; float *more; };
		struct Bits { unsigned flag : 1; int rest; };
		struct Inherited : Bits { int own; };
		struct Either { union { int whole; float part; }; };
		__global__ void k(Item<double> *items, Packed by, Inherited *bits, Either either) { items->packed.count = by.count + bits->own; }`)
	var program compile.Program
	for i, want := range []string{
		"64: char tag@0 float[3] place@4 double[2] mass@16 struct {flag, count} packed@32 uchar alive@37 ulong more@40",
		"5: char flag@0 int count@1",
		"bit-fields",
		"whole and part share their bytes",
	} {
		param := kernels["k"].Info.Params[i]
		taken, err := program.StructOf(&compile.Param{Param: param, IsStruct: param.Element.IsStruct})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(taken.Size, ":")
			for _, field := range taken.Fields {
				got += fmt.Sprintf(" %s %s@%d", field.Type.Name, field.Name, field.Offset)
			}
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s", param.Name, got)
		}
	}
}
