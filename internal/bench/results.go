package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kiln/internal/driver"
)

// Results is one run. Times are nanoseconds for one call.
type Results struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Kiln    string    `json:"kiln"`
	Created time.Time `json:"created"`
	Script  string    `json:"script"`
	Device  Device    `json:"device"`
	// Replay is the mode of recordings that name none.
	Replay string `json:"replay"`
	// Traced is set when a timeline was recorded, which waits for every command.
	Traced bool `json:"traced,omitempty"`
	// CopyBandwidth is the GB/s, read plus written, of a large copy on the device.
	CopyBandwidth float64   `json:"copyBandwidth,omitempty"`
	Results       []*Result `json:"results"`
}

// Device names the hardware and its driver.
type Device struct {
	Name          string `json:"name"`
	Vendor        string `json:"vendor"`
	Platform      string `json:"platform"`
	Type          string `json:"type"`
	Backend       string `json:"backend"`
	DriverVersion string `json:"driverVersion"`
	ComputeUnits  int    `json:"computeUnits"`
}

// NewResults starts the results of a run on a device.
func NewResults(info *driver.Info, replay string) *Results {
	return &Results{
		Format: formatName, Version: formatVersion, Created: time.Now().UTC().Truncate(time.Second),
		Replay: cmp.Or(replay, string(info.ReplayModes[0])),
		Device: Device{
			Name: info.Name, Vendor: info.Vendor, Platform: info.Platform, Type: info.Type,
			Backend: info.Backend, DriverVersion: info.DriverVersion, ComputeUnits: info.ComputeUnits,
		},
	}
}

func (d Device) String() string {
	return fmt.Sprintf("%s (%s, %s, %d compute units)", d.Name, d.Platform, d.Backend, d.ComputeUnits)
}

// Case is one variant of a benchmark at one value of each axis.
type Case struct {
	Name    string       `json:"name"`
	Axes    []Coordinate `json:"axes"`
	Variant string       `json:"variant,omitempty"`
	Cache   Cache        `json:"cache"`
}

// Coordinate is an axis with the label of one of its values.
type Coordinate struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (c Coordinate) String() string { return c.Name + "=" + c.Value }

// GroupID names the case for people, without its variant.
func (c Case) GroupID() string {
	parts := []string{c.Name}
	for _, axis := range c.Axes {
		parts = append(parts, axis.String())
	}
	return strings.Join(parts, "/")
}

// ID names the case for people: saxpy/n=1024/fused.
func (c Case) ID() string {
	if c.Variant == "" {
		return c.GroupID()
	}
	return c.GroupID() + "/" + c.Variant
}

// GroupKey is equal for variants of one another, whatever the order of the axes.
func (c Case) GroupKey() string {
	axes := slices.SortedFunc(slices.Values(c.Axes), func(a, b Coordinate) int { return cmp.Compare(a.Name, b.Name) })
	key := fmt.Sprintf("%q %q", c.Name, c.Cache)
	for _, axis := range axes {
		key += fmt.Sprintf(" %q=%q", axis.Name, axis.Value)
	}
	return key
}

func (c Case) key() string { return c.GroupKey() + "/" + c.Variant }

// Status says whether a case has figures.
type Status string

// The ways in which a case ends.
const (
	StatusOK      Status = "ok"
	StatusFailed  Status = "failed"
	StatusSkipped Status = "skipped"
)

// Result is what became of a case. Its medians, ratios and rates are derived from its samples.
type Result struct {
	Case
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`

	Bytes float64 `json:"bytes,omitempty"`
	Flops float64 `json:"flops,omitempty"`
	// Commands is the number of launches, copies and fills in one call.
	Commands int `json:"commands,omitempty"`
	// Batch is the number of calls in each sample.
	Batch int `json:"batch,omitempty"`
	// Settled is false where the time limit ended the sampling.
	Settled bool `json:"settled,omitempty"`
	// Seconds is how long the group's warm-up and sampling took.
	Seconds float64 `json:"seconds,omitempty"`
	// Device is nil for a function that issues no device work.
	Device *Timing `json:"device,omitempty"`
	Host   *Timing `json:"host,omitempty"`

	GBPerSecond    float64     `json:"gbPerSecond,omitempty"`
	GFLOPPerSecond float64     `json:"gflopPerSecond,omitempty"`
	CopyShare      float64     `json:"copyShare,omitempty"`
	Baseline       *Comparison `json:"baseline,omitempty"`

	// Err is what a case of this run failed with.
	Err error `json:"-"`
}

// Timing is the device's or the host's time for one call.
type Timing struct {
	Estimate
	// Ratio is this time over that of the group's first variant.
	Ratio   *Estimate `json:"ratio,omitempty"`
	Samples []float64 `json:"samples"`
}

// Time returns the timing that rates and verdicts go by: the device's, if it had work.
func (r *Result) Time() *Timing { return cmp.Or(r.Device, r.Host) }

// summarize derives the figures from the samples.
func summarize(results []*Result, copyBandwidth float64) {
	for _, group := range Groups(results) {
		var reference *Result
		for _, r := range group {
			if r.Status != StatusOK {
				continue
			}
			r.summarize(cmp.Or(reference, &Result{}), copyBandwidth)
			reference = cmp.Or(reference, r)
		}
	}
}

func (r *Result) summarize(reference *Result, copyBandwidth float64) {
	if r.Device != nil {
		r.Device.Estimate, r.Device.Ratio = estimate(r.Device.Samples), pairedRatio(r.Device, reference.Device)
	}
	r.Host.Estimate, r.Host.Ratio = estimate(r.Host.Samples), pairedRatio(r.Host, reference.Host)
	r.GBPerSecond, r.GFLOPPerSecond, r.CopyShare = r.Bytes/r.Time().Median, r.Flops/r.Time().Median, 0
	if copyBandwidth > 0 {
		r.CopyShare = r.GBPerSecond / copyBandwidth
	}
}

// Groups gathers the results that are variants of one another.
func Groups(results []*Result) [][]*Result {
	return GroupBy(results, func(r *Result) string { return r.GroupKey() })
}

// GroupBy gathers the results with equal keys, in order of first appearance.
func GroupBy(results []*Result, key func(*Result) string) (groups [][]*Result) {
	positions := map[string]int{}
	for _, r := range results {
		name := key(r)
		position, known := positions[name]
		if !known {
			position, positions[name], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[position] = append(groups[position], r)
	}
	return groups
}

// Tally counts the cases by outcome.
type Tally struct{ Measured, Failed, Skipped, Slower, Faster, Compared int }

// Tally counts the run's cases.
func (r *Results) Tally() (t Tally) {
	statuses, verdicts := map[Status]int{}, map[Verdict]int{}
	for _, result := range r.Results {
		statuses[result.Status]++
		if result.Baseline != nil {
			verdicts[result.Baseline.Verdict]++
			t.Compared++
		}
	}
	t.Measured, t.Failed, t.Skipped = statuses[StatusOK], statuses[StatusFailed], statuses[StatusSkipped]
	t.Slower, t.Faster = verdicts[Slower], verdicts[Faster]
	return t
}

// Passed reports whether nothing failed and nothing regressed.
func (t Tally) Passed() bool { return t.Failed == 0 && t.Slower == 0 }
