package compute

import (
	"fmt"

	"kiln/internal/driver"
)

var (
	addressingModes = map[string]uint32{"none": 0x1130, "clampToEdge": 0x1131, "clamp": 0x1132, "repeat": 0x1133, "mirroredRepeat": 0x1134}
	filterModes     = map[string]uint32{"nearest": 0x1140, "linear": 0x1141}
)

// SamplerOptions says how a kernel reads an image.
type SamplerOptions struct {
	Normalized         bool
	Addressing, Filter string
}

// Sampler is a sampler argument. It lives as long as its device.
type Sampler struct {
	SamplerOptions
	device *Device
	driver driver.Sampler
}

// Sampler returns the device's one sampler with these options.
func (d *Device) Sampler(options SamplerOptions) (*Sampler, error) {
	if known := d.samplers[options]; known != nil {
		return known, nil
	}
	addressing, err := lookUp("addressing mode", options.Addressing, addressingModes)
	if err != nil {
		return nil, err
	}
	filter, err := lookUp("filter", options.Filter, filterModes)
	switch {
	case err != nil:
		return nil, err
	case d.info.MaxImage2D[0] == 0:
		return nil, fmt.Errorf("%s has no support for images", d.info.Name)
	case !options.Normalized && (options.Addressing == "repeat" || options.Addressing == "mirroredRepeat"):
		return nil, fmt.Errorf("addressing %q needs normalized: true", options.Addressing)
	}
	var made driver.Sampler
	if err := d.Queue.Alongside(func() (err error) {
		made, err = d.driver.NewSampler(driver.SamplerOptions{Normalized: options.Normalized, Addressing: addressing, Filter: filter})
		return err
	}); err != nil {
		return nil, err
	}
	d.samplers[options] = &Sampler{SamplerOptions: options, device: d, driver: made}
	return d.samplers[options], nil
}
