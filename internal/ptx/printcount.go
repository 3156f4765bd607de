package ptx

import (
	"fmt"
	"strings"
)

// PrintCounter is the variable that CountPrinting adds. The host sets it to the address of a 64-bit count.
const PrintCounter = "kiln_print_counter"

// TakePrintCount is the kernel that CountPrintingInModule adds. It moves the count to where its argument points.
const TakePrintCount = "kiln_take_print_count"

const hostsCount = `
.global .align 8 .u64 ` + PrintCounter + `;`

const modulesCount = `
.global .align 8 .u64 kiln_print_calls;
.global .align 8 .u64 ` + PrintCounter + ` = kiln_print_calls;
.entry ` + TakePrintCount + `(.param .u64 .ptr .global .align 8 kiln_print_target)
{
	.reg .b64 %target, %count;
	ld.param.u64 %target, [kiln_print_target];
	atom.global.exch.b64 %count, [kiln_print_calls], 0;
	st.global.u64 [%target], %count;
	ret;
}`

const countedPrint = `
.func (.param .b32 kiln_print_result) kiln_print(.param .b64 kiln_print_format, .param .b64 kiln_print_values)
{
	.reg .pred %%full;
	.reg .b32 %%result;
	.reg .b64 %%counter, %%count, %%format, %%values;
	ld.global.u64 %%counter, [` + PrintCounter + `];
	atom.global.add.u64 %%count, [%%counter], 1;
	setp.ge.u64 %%full, %%count, %d;
	mov.b32 %%result, -1;
	@%%full bra kiln_print_end;
	ld.param.b64 %%format, [kiln_print_format];
	ld.param.b64 %%values, [kiln_print_values];` + callPrint + `
kiln_print_end:
	st.param.b32 [kiln_print_result], %%result;
	ret;
}
`

// CountPrinting has a module in CUDA's dialect count its calls of printf, and skip those past the most.
// The driver would overwrite earlier lines and say nothing. It reports whether the result has a PrintCounter.
func CountPrinting(text string, most int) (_ string, counts bool) {
	if counts = strings.Contains(text, PrintCounter); counts || !strings.Contains(text, printFunction) {
		return text, counts
	}
	return countPrinting(text, hostsCount, most)
}

// CountPrintingInModule is CountPrinting for OpenCL's dialect, in which the host cannot reach a variable.
func CountPrintingInModule(text string, most int) string {
	text, _ = countPrinting(text, modulesCount, most)
	return text
}

func countPrinting(text, count string, most int) (_ string, counts bool) {
	at := printDeclaration().FindStringIndex(text)
	if at == nil {
		return text, false
	}
	return text[:at[1]] + count + fmt.Sprintf(countedPrint, most) + printThrough("kiln_print", text[at[1]:]), true
}

// LostPrints describes the calls that a counting module skipped.
func LostPrints(lost int64, most int) error {
	return fmt.Errorf("%d calls of printf printed nothing, since one launch has room for %d; print from fewer work-items, or launch the range in parts", lost, most)
}
