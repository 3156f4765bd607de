package check_test

import (
	"strings"
	"testing"

	"kiln/internal/check"
)

func access(heading, item string) string {
	return "\n" + heading + "\n\tKernel: k\n\tEntity: Global(" + item + ") Local(0,0,0) Group(0,0,0)\n\t  store i32 1\n" +
		"\tAt line 3 (column 9) of absent/k.cl:\n\t  (source not available)\n\t\n"
}

func race(first, second string) string {
	return "\nRead-write data race at local memory address 0x10\n\tKernel: r\n\t\n" +
		"\tFirst entity:  Global(1,0,0) Local(1,0,0) Group(0,0,0)\n\tAt line " + first + " (column 1) of a.h:\n\t\n" +
		"\tSecond entity: Global(0,0,0) Local(0,0,0) Group(0,0,0)\n\tAt line " + second + " (column 1) of a.h:\n"
}

var log = access("Invalid write of size 4 at global memory address 0x1000000000028", "10,0,0") +
	access("Index (5) exceeds static array size (2)", "0,0,0") +
	access("Invalid write of size 4 at global memory address 0x100000000002c", "11,0,0") +
	access("Index (-16) exceeds static array size (2)", "1,0,0") +
	race("7", "8") + race("8", "7") +
	"\nOclgrind: 200000 errors generated - suppressing further errors\n\n"

func TestRepeatsAreFolded(t *testing.T) {
	const want = `absent/k.cl:3:9: invalid write of size 4 in global memory, in kernel k (work-item (10,0,0); 2 times in all)
absent/k.cl:3:9: index (5) exceeds static array size (2), in kernel k (work-item (0,0,0); 2 times in all)
a.h:7:1: read-write data race in local memory, in kernel r (work-items (1,0,0) and (0,0,0); 2 times in all)
a.h:8:1: the other access
Oclgrind stopped reporting after 200000 errors. Fix these, or use a smaller range, to see any others.
check: 3 problems found`
	report, err := check.Read(strings.NewReader(log))
	if err != nil || report.String() != want {
		t.Errorf("got error %v and\n%s", err, report)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(log)
	f.Fuzz(func(t *testing.T, log string) {
		// A place in the log is a file that the report would read.
		report, err := check.Read(strings.NewReader(strings.NewReplacer(") of ", ") of absent/", "..", "").Replace(log)))
		if err != nil || !strings.Contains(report.String(), "check: ") {
			t.Errorf("got error %v and %q", err, report)
		}
	})
}
