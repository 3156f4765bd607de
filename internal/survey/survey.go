// Package survey gathers what can be learnt of programs' kernels, and says what stands out.
package survey

import (
	"errors"

	"kiln/internal/compute"
	"kiln/internal/driver"
)

// Program is what was learnt of one program. The JSON form is that of kiln inspect --json.
type Program struct {
	Name     string   `json:"name"`
	Device   string   `json:"device"`
	Kernels  []Kernel `json:"kernels"`
	Warnings []string `json:"warnings"`
}

// Kernel is what was learnt of one kernel. A nil is what the driver cannot say.
type Kernel struct {
	Name          string `json:"name"`
	Signature     string `json:"signature"`
	Registers     *int   `json:"registers"`
	PrivateMemory *int   `json:"privateMemory"`
	Spills        *int   `json:"spills"`
	LocalMemory   int    `json:"localMemory"`
	// Global is nil for a launch that is only supposed.
	Global    []int      `json:"global"`
	Local     []int      `json:"local"`
	Occupancy *Occupancy `json:"occupancy"`
	Remarks   []string   `json:"remarks"`
	Assembly  string     `json:"assembly,omitempty"`
}

// Occupancy is how full a launch keeps the device.
type Occupancy struct {
	Fraction      float64      `json:"fraction"`
	Limit         driver.Limit `json:"limit,omitempty"`
	GroupsPerUnit int          `json:"groupsPerUnit"`
}

// Options says which launch of each kernel to look at, where the script has made none.
type Options struct {
	// Range has no Dims if it was not given, and may have only a Local.
	Range compute.Range
	// LocalBytes is the local memory that a launch passes as arguments.
	LocalBytes int
	Assembly   bool
}

// Of surveys a program that has kernels.
func Of(p *compute.Program, options Options) (*Program, error) {
	first := p.Kernels[0]
	found := &Program{Name: first.Program.Name(), Device: first.Device().Info().Name}
	if err := first.Ask(func() (err error) { found.Warnings, err = first.Program.Warnings(); return err }); err != nil {
		return nil, err
	}
	for _, k := range p.Kernels {
		described, err := describe(k, options)
		if err != nil {
			return nil, err
		}
		found.Kernels = append(found.Kernels, described)
	}
	return found, nil
}

func describe(k *compute.Kernel, options Options) (Kernel, error) {
	found := Kernel{Name: k.Name, Signature: k.Signature(), LocalMemory: max(k.Info.LocalMemory, k.Facts.Storage.LocalBytes)}
	var resources driver.Resources
	err := k.Ask(func() (err error) {
		if resources, err = k.Resources(); err == nil && options.Assembly {
			found.Assembly, err = k.Listing()
		}
		return err
	})
	if err != nil {
		return found, err
	}
	found.Registers, found.PrivateMemory, found.Spills = known(resources.Registers), known(resources.PrivateMemory), known(resources.Spills)
	found.Remarks = append(remarksOnMemory(k.Device().Info(), resources), remarksOnStrides(k)...)
	if reason := k.Info.Fallback; reason != "" {
		found.Remarks = append(found.Remarks, "It runs through OpenCL, outside graphs, because "+reason+".")
	}

	launch, supposed, err := launchOf(k, options)
	if err != nil { // one range seldom suits every kernel of a file
		found.Remarks = append(found.Remarks, "The launch was not judged: "+err.Error()+".")
		return found, nil
	}
	if !supposed {
		found.Global = launch.Range.Globals()
	}
	if r := launch.Residency; r != nil {
		found.Occupancy = &Occupancy{r.Fraction, r.Limit, r.Groups}
	}
	if !supposed || found.Occupancy != nil {
		found.Local = launch.Range.Locals(&launch.Choice)
	}
	found.Remarks = append(found.Remarks, remarksOnLaunch(k.Device().Info(), launch)...)
	if found.Occupancy != nil && launch.Range.Shared+launch.LocalBytes == 0 && (k.TakesLocal() || k.Facts.TakesShared) {
		found.Remarks = append(found.Remarks, "Its occupancy also depends on the local memory that it is passed, which --shared gives.")
	}
	return found, nil
}

// launchOf returns the kernel's largest launch, or the one asked for, or else supposes one that fills the device.
func launchOf(k *compute.Kernel, options Options) (launch *compute.Occupancy, supposed bool, err error) {
	if launch, err = k.LargestLaunch(); launch != nil || err != nil {
		return launch, false, err
	}
	r := options.Range
	if supposed = r.Dims == 0; supposed {
		const usualGroup, manyGroups = 256, 1 << 15
		if required := k.Info.RequiredSize; required != [3]int{} {
			r.Local = required
		} else if r.Local[0] == 0 {
			r = r.WithLocal(min(usualGroup, k.Info.MaxWorkGroupSize))
		}
		for r.Dims = len(r.Local); r.Dims > 1 && r.Local[r.Dims-1] == 1; {
			r.Dims--
		}
		r.Global = r.Local
		r.Global[0] *= manyGroups
	}
	if r.Local[0] == 0 && (k.Facts.LocalMemory || k.Facts.NeedsSize != "") && k.Info.RequiredSize == [3]int{} {
		return nil, false, errors.New("its group size is part of its algorithm, so it needs --local too")
	}
	if r.HasShared = k.Facts.TakesShared; r.HasShared {
		r.Shared = options.LocalBytes
	}
	launch, err = k.BareCall(r, options.LocalBytes).Occupancy()
	return launch, supposed, err
}

func known(count int) *int {
	if count == driver.Unknown {
		return nil
	}
	return &count
}
