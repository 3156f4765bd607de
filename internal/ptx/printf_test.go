package ptx

import (
	"strings"
	"testing"
)

func TestEveryTranslatedPrintIsCounted(t *testing.T) {
	text := translate(t, fixture(t, "effects")).text
	counted, counts := CountPrinting(text, 100)
	if calls := strings.Count(text, "call.uni"); !counts || calls == 0 || strings.Count(counted, "kiln_print,") != calls {
		t.Errorf("of %d calls, not all are counted in\n%s", calls, counted)
	}
	if _, counts := CountPrinting(translate(t, fixture(t, "values")).text, 100); counts {
		t.Error("a module that prints nothing has a counter")
	}
}

func TestPrintsAreCountedInOpenCLsDialect(t *testing.T) {
	text := fixture(t, "effects")
	counted := CountPrintingInModule(text, 100)
	if calls := strings.Count(text, "vprintf,"); calls == 0 || strings.Count(counted, "kiln_print,") != calls {
		t.Errorf("of %d calls, not all are counted in\n%s", calls, counted)
	}
	if !strings.Contains(counted, ".entry "+TakePrintCount) {
		t.Error("no kernel takes the count")
	}
	// ptxas takes only CUDA's dialect.
	assemble(t, "counted", strings.Replace(CountPrintingInModule(translate(t, text).text, 100), " .ptr .global .align 8", "", 1))
}
