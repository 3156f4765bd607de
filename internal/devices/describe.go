package devices

import "kiln/internal/driver"

// Description is a device's info as scripts and `kiln devices --json` give it.
type Description struct {
	Name             string        `json:"name"`
	Vendor           string        `json:"vendor"`
	Platform         string        `json:"platform"`
	Type             string        `json:"type"`
	Backend          string        `json:"backend"`
	Version          string        `json:"version"`
	DriverVersion    string        `json:"driverVersion"`
	ComputeUnits     int           `json:"computeUnits"`
	Memory           int           `json:"memory"`
	MaxAllocation    int           `json:"maxAllocation"`
	LocalMemory      int           `json:"localMemory"`
	ConstantMemory   int           `json:"constantMemory"`
	MaxWorkGroupSize int           `json:"maxWorkGroupSize"`
	MaxWorkItemSizes [3]int        `json:"maxWorkItemSizes"`
	SubgroupSize     int           `json:"subgroupSize"`
	Images           bool          `json:"images"`
	SPIRV            bool          `json:"spirv"`
	LanguageVersions []string      `json:"languageVersions"`
	Extensions       []string      `json:"extensions"`
	Features         []string      `json:"features"`
	ReplayModes      []driver.Mode `json:"replayModes"`
}

// Describe returns the public part of a device's info.
func Describe(info *driver.Info) Description {
	neverNull := func(list []string) []string { return append([]string{}, list...) }
	return Description{
		Name: info.Name, Vendor: info.Vendor, Platform: info.Platform, Type: info.Type, Backend: info.Backend,
		Version: info.Version, DriverVersion: info.DriverVersion, ComputeUnits: info.ComputeUnits,
		Memory: info.Memory, MaxAllocation: info.MaxAllocation, LocalMemory: info.LocalMemory, ConstantMemory: info.ConstantMemory,
		MaxWorkGroupSize: info.MaxWorkGroupSize, MaxWorkItemSizes: info.MaxWorkItemSizes, SubgroupSize: info.SubgroupSize,
		Images: info.MaxImage2D[0] > 0, SPIRV: info.SPIRV, LanguageVersions: neverNull(info.LanguageVersions),
		Extensions: neverNull(info.Extensions), Features: neverNull(info.Features), ReplayModes: info.ReplayModes,
	}
}

// Listing is a device's entry in the list of all.
type Listing struct {
	Index   int  `json:"index"`
	Default bool `json:"default"`
	Description
}

// Listings describes every device on its best back end, marking the one that selector chooses.
// It warns of the drivers that are broken.
func Listings(selector, cacheDir string) ([]Listing, error) {
	all, err := discover()
	if err != nil {
		return nil, err
	}
	if all.broken != nil {
		warn(all.broken.Error())
	}
	chosen, err := all.choose(selector)
	listings := make([]Listing, len(all.list))
	for i, candidate := range all.list {
		candidate = preferCUDA(candidate, cacheDir)
		listings[i] = Listing{i, err == nil && i == chosen, Describe(&candidate.Info)}
	}
	return listings, nil
}
