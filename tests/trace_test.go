package tests

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

// traceEvent has the fields that the Trace Event format asks of complete and metadata events.
type traceEvent struct {
	Name, Cat, Ph string
	TS, Dur       *float64
	PID, TID      *int
	Args          map[string]any
}

const tracedScript = `
const { add } = gpu.compile("kernel void add(global int *x) { x[get_global_id(0)] += 1; }");
const x = gpu.from(new Int32Array(64));
add({ global: 64, local: 16 }, x);
gpu.record(() => add({ global: 64, local: 8 }, x)).run(30);
gpu.time(() => add(64, x));
console.log(x.read()[63]);`

func TestTraceIsATimeline(t *testing.T) {
	testenv.EachDriver(t, func(t *testing.T, driver testenv.Driver) {
		t.Parallel()
		path := filepath.Join(t.TempDir(), "trace.json")
		if printed := run(t, "", driver.Env(), testenv.Kiln(t), "--trace", path, "-e", tracedScript); printed != "32\n" {
			t.Errorf("the traced script printed %q", printed)
		}
		var trace struct{ TraceEvents []traceEvent }
		if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &trace) != nil {
			t.Fatalf("no trace in %s (%v)", data, err)
		}
		spans := describeSpans(t, trace.TraceEvents)
		for _, want := range [][2]string{
			{"build ", ""}, {"transfer write", "bytes:256"}, {"transfer read", "bytes:256"},
			{"launch add", "local:[16] localSource:explicit"}, {"launch add", "local:[8] localSource:explicit replayed:true"},
			{"replay replay ×", "add global 64 local 8"},
		} {
			if !slices.ContainsFunc(spans, func(span string) bool { return strings.HasPrefix(span, want[0]) && strings.Contains(span, want[1]) }) {
				t.Errorf("no span %q among\n%s", want, strings.Join(spans, "\n"))
			}
		}
	})
}

// describeSpans checks that each span lies on a named track after the one before it: Perfetto drops partial overlaps.
func describeSpans(t *testing.T, events []traceEvent) (spans []string) {
	t.Helper()
	ends := map[int]float64{}
	for _, e := range events {
		if e.Name == "" || e.PID == nil || e.TID == nil {
			t.Fatalf("an event lacks its name or track: %+v", e)
		}
		if e.Ph == "M" && e.Name == "thread_name" && e.Args["name"] != nil {
			ends[*e.TID] = 0
			continue
		}
		end, named := ends[*e.TID]
		if e.Ph != "X" || e.TS == nil || e.Dur == nil || *e.Dur < 0 || !named || *e.TS < end {
			t.Fatalf("%+v is no complete event after %v µs on a named track", e, end)
		}
		ends[*e.TID] = *e.TS + *e.Dur
		spans = append(spans, fmt.Sprint(e.Cat, " ", e.Name, " ", e.Args))
	}
	return spans
}
