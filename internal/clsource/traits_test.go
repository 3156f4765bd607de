package clsource

import (
	"fmt"
	"strings"
	"testing"
)

const plainKernel = "kernel void k(global int *a) { a[get_global_id(0)] = 1; }\n"

func kernelWith(body string) string { return "kernel void k(global int *a) { " + body + " }\n" }

func TestKernelsThatCannotTellAreSplittable(t *testing.T) {
	const reduce = "kernel void sum(global int *a, local int *t) { t[get_local_id(0)] = a[0]; barrier(CLK_LOCAL_MEM_FENCE); }\n"
	for name, source := range map[string]string{
		"plain":                       plainKernel,
		"beside a reduction":          reduce + plainKernel,
		"variable named like it":      reduce + kernelWith("int sum = 0; sum += 2; a[0] = abs(sum);"),
		"builtins in comments":        kernelWith("/* barrier(0) */ printf(\"get_local_id(0)\"); // local\n"),
		"helpers and maths":           "float get_area(float r) { return M_PI_F * pown(r, 2); }\n" + kernelWith("a[0] = convert_int_sat(get_area(2));"),
		"macros":                      "#define AT(_x, f) f(a[_x])\n#define LID get_local_id(0)\n" + kernelWith("a[0] = AT(1, abs);"),
		"unused pasting":              "#define CAT(a, b) a##b\n" + plainKernel,
		"types and constants":         "typedef struct { int a; } S;\nconstant int t[2] = {1, 2};\nenum E { A };\n" + plainKernel,
		"prototype with local":        "void other(local int *t);\n" + plainKernel,
		"balanced conditionals":       kernelWith("\n#if A\nif (a) { a[0] = 1; }\n#else\na[0] = 2;\n#endif\n"),
		"beside a user of sub-groups": "#include <kiln/subgroup.h>\nkernel void j() { kiln_subgroup_add(1); }\n" + plainKernel,
		"dead code":                   "#if 0\n} don't get_local_id(\n#endif\n" + plainKernel,
		"header shared with C++":      "#ifdef __cplusplus\nextern \"C\" {\n#endif\n" + plainKernel + "#ifdef __cplusplus\n}\n#endif\n",
		"attributes":                  "__kernel __attribute__((vec_type_hint(int))) void k(__global int *a) { atomic_inc(a); }",
		"beside a required size":      "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void j() {}\n" + plainKernel,
		"variables like builtins":     kernelWith("int work_group_size = 2, arm_length = 3; a[0] = work_group_size * arm_length;"),
		"names that only look alike":  kernelWith("int group_size = 2, local_sum = 0, img_width = 3; a[0] = group_size;"),
	} {
		if !(tree{"main.cl": source}).mustLoad(t, Request{}).Splittable("k") {
			t.Errorf("%s: not splittable:\n%s", name, source)
		}
	}
}

func TestAnyDoubtForbidsSplitting(t *testing.T) {
	const sees = "{ return get_local_id(0); }\n"
	callsF := kernelWith("a[0] = f();")
	sources := map[string]string{
		"local parameter":        "kernel void k(local int *a) {}",
		"helper's helper":        "int g() " + sees + "int f() { return g(); }\n" + callsF,
		"defined later":          "int f();\n" + callsF + "int f() " + sees,
		"never defined":          "int f();\n" + callsF,
		"macro":                  "#define A B\n#define B get_group_id\n" + kernelWith("a[0] = A(0);"),
		"macro in one branch":    "#if X\n#define A 0\n#else\n#define A get_num_groups(0)\n#endif\n" + kernelWith("a[0] = A;"),
		"pasting":                "#define CAT(a, b) a##b\n" + kernelWith("a[0] = CAT(get_lo, cal_id)(0);"),
		"continued line":         kernelWith("a[0] = get_lo\\\ncal_id(0);"),
		"name as an argument":    "int f() " + sees + "#define CALL(g, x) g()\n" + kernelWith("a[0] = CALL(f, 1);"),
		"bracketed name":         "int f() " + sees + kernelWith("a[0] = (f)();"),
		"arguments by macro":     "int f() " + sees + "#define NONE ()\n" + kernelWith("a[0] = f NONE;"),
		"renamed helper":         "#if X\nint f() { return 0; }\n#else\n#define g f\nint g() " + sees + "#endif\n" + callsF,
		"generated overload":     "int f(int x) { return 0; }\n#define MAKE int f() " + sees + "MAKE\nkernel void j() {}\n" + callsF,
		"two heads":              "int f(int x) { return 0; }\n#if X\nint f()\n#else\nint g()\n#endif\n" + sees + callsF,
		"two bodies":             "int f()\n#if X\n{ return 0; }\n#else\n" + sees + "#endif\n" + callsF,
		"uneven branches":        "int f() {\n#if X\n} int g() {\n#endif\nreturn get_local_id(0); }\n" + callsF,
		"uneven macro":           "#define NEXT } int f() {\nint g() { NEXT return get_local_id(0); }\n" + plainKernel,
		"overloaded builtin":     "int __attribute__((overloadable)) abs() " + sees + kernelWith("a[0] = abs();"),
		"local typedef":          "typedef local int *shared;\nkernel void k(shared a) {}",
		"assembler name":         "int f() __asm__(\"_Z12get_local_idj\");\nint f(int x) { return 0; }\n" + callsF,
		"digraphs":               "int f() <% return get_local_id(0); %>\n" + plainKernel,
		"trigraph":               "// ??/\n/*\nint x; // */\n" + plainKernel,
		"body in a header":       kernelWith("\n#include \"body.h\"\n"),
		"helper in a header":     "#include \"helper.h\"\n" + callsF,
		"unknown include":        "#include SOMEWHERE\n" + plainKernel,
		"define":                 kernelWith("a[0] = GIVEN;"),
		"option":                 kernelWith("a[0] = OPTION;"),
		"stand-in for a builtin": "#ifndef cl_khr_subgroups\nint sub_group_any(int x) { return x; }\n#endif\n" + kernelWith("a[0] = sub_group_any(1);"),
		"overloaded family":      "int __attribute__((overloadable)) work_group_any(float x) { return 0; }\n" + kernelWith("a[0] = work_group_any(1);"),
		"helper like a builtin":  "int convert_lane() " + sees + kernelWith("a[0] = convert_lane();"),
		"no such kernel":         "kernel void j() {}",
	}
	for _, use := range []string{
		"get_local_size(0)", "get_global_size(0)", "get_global_offset(0)", "get_global_linear_id()", "get_enqueued_local_size(0)",
		"get_sub_group_id()", "sub_group_reduce_add(1)", "work_group_any(1)", "barrier(0)", "async_work_group_copy(a, a, 1, 0)",
		"intel_sub_group_shuffle(1, 2)", "__nvvm_read_ptx_sreg_tid_x()", "asm(\"\")", "__local int t", "vendor_lane()", "kiln_subgroup_size()",
	} {
		sources[use] = kernelWith(use + ";")
	}
	request := Request{Defines: []Define{{"GIVEN", "get_local_id(0)"}}, Options: "-DOPTION=get_group_id(0)"}
	for name, source := range sources {
		files := tree{"main.cl": source, "body.h": "else barrier(1);", "helper.h": "int f() " + sees}
		if files.mustLoad(t, request).Splittable("k") {
			t.Errorf("%s: splittable:\n%s", name, source)
		}
	}
	for _, options := range []string{"-include other.h", "-cl-std=CLC++"} {
		if (tree{"main.cl": plainKernel}).mustLoad(t, Request{Options: options}).Splittable("k") {
			t.Errorf("splittable with %s", options)
		}
	}
}

func TestUsersFunctionsAreNoBuiltins(t *testing.T) {
	for name := range strings.FieldsSeq("convert_rgb dot_product fast_blur atomic_sum as_gray read_image_row arm_torque enqueue_items work_group_total get_local_maximum") {
		asKernel := tree{"main.cl": "kernel void " + name + "(global int *a) { a[get_global_id(0)] = 1; }\n" + plainKernel}.mustLoad(t, Request{})
		asHelper := tree{"main.cl": "int " + name + "(int x) { return x; }\n" + kernelWith("a[0] = "+name+"(1);")}.mustLoad(t, Request{})
		if !asKernel.Splittable(name) || asKernel.SideEffects(name) || !asKernel.Splittable("k") || !asHelper.Splittable("k") {
			t.Errorf("%s is taken for a builtin", name)
		}
	}
}

func TestGroupsAndEffectsAreToldApart(t *testing.T) {
	for _, c := range []struct {
		source          string
		groups, effects bool
	}{
		{plainKernel, false, false},
		{kernelWith("a[0] = get_global_size(0);"), false, false},
		{kernelWith("a[0] = get_local_id(0);"), true, false},
		{"void say() { printf(\"x\"); }\n" + kernelWith("say();"), false, true},
		{"kernel void j() { printf(\"x\"); }\n" + plainKernel, false, false},
		{"global int count = 0;\n" + plainKernel, false, true},
		{"struct S { int a; } state;\n" + plainKernel, false, true},
		{"constant int *current = 0;\n" + plainKernel, false, true},
		{kernelWith("static global int count;"), false, true},
		{"struct S { int a; };\ntypedef struct { int a; } T;\nconstant int t[2 * 1] = {1, 2 * 3};\n" +
			"const sampler_t s = CLK_FILTER_LINEAR;\nstatic inline int f() { return 1; }\n" + plainKernel, false, false},
		{kernelWith("vendor_call();"), true, true},
	} {
		unit := tree{"main.cl": c.source}.mustLoad(t, Request{})
		if groups, effects := unit.SeesGroups("k"), unit.SideEffects("k"); groups != c.groups || effects != c.effects {
			t.Errorf("groups %v, effects %v for\n%s", groups, effects, c.source)
		}
	}
}

func BenchmarkScan(b *testing.B) {
	for _, functions := range []int{100, 100_000} {
		var source strings.Builder
		for i := range functions {
			fmt.Fprintf(&source, "#define M%d f%d\nint f%d(int x) { return M%d(x) + 1; } // link\n", i, i+1, i, i)
		}
		files := tree{"main.cl": source.String()}
		b.Run(fmt.Sprint(functions), func(b *testing.B) {
			b.SetBytes(int64(source.Len()))
			for b.Loop() {
				unit, _ := files.load(Request{})
				unit.Splittable("f0")
			}
		})
	}
}
