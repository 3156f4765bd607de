package repl

import (
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"kiln/internal/cache"
	"kiln/internal/compute"
	"kiln/internal/devices"
	"kiln/runtime"
)

// greet prints the banner. Loading a driver takes far longer than the rest of
// start-up, so it names the device that the same settings chose last time, and
// opens the device while the prompt waits. It speaks up if that is another one.
func (s *session) greet() {
	host, _ := os.Hostname()
	key := cache.KeyOf("banner", host, s.vm.Workspace().Config.Device, os.Getenv("OCL_ICD_VENDORS"), os.Getenv("CUDA_VISIBLE_DEVICES"))
	store := s.vm.Workspace().Session.Cache
	remembered, known := store.Get(key)
	open := func() string {
		name, err := s.deviceName()
		if err != nil {
			name = "no device"
			say(os.Stderr, err.Error())
		}
		if name != string(remembered) {
			store.Put(key, []byte(name))
		}
		return name
	}
	name := string(remembered)
	if known {
		s.idle.first = func() {
			if actual := open(); actual != name {
				say(os.Stdout, "\nThe devices have changed: gpu is now "+actual)
			}
		}
	} else {
		name = open()
	}
	say(os.Stdout, fmt.Sprintf("Kiln %s on %s\nType .help for help.", runtime.Version(), name))
}

// onDevice runs work on the device that gpu is.
func (s *session) onDevice(work func(*compute.Device)) error {
	return s.vm.Do(context.Background(), func() error {
		device, err := s.vm.Workspace().Default().Device()
		if err == nil {
			work(device)
		}
		return err
	})
}

func (s *session) deviceName() (name string, err error) {
	err = s.onDevice(func(device *compute.Device) {
		info := device.Info()
		name = fmt.Sprintf("%s (%s, %s)", info.Name, strings.ToUpper(info.Type), info.Platform)
	})
	return name, err
}

func (s *session) device(selector string) error {
	if selector != "" {
		if err := s.vm.Do(s.keys.context(), func() error { return s.vm.Workspace().Select(selector) }); err != nil {
			return err
		}
		s.inputs = append(s.inputs, runtime.Input{Code: fmt.Sprintf("gpu = kiln.open(%q);", selector)})
	}
	name, err := s.deviceName()
	if err == nil {
		say(os.Stdout, "gpu is "+name)
	}
	return err
}

func (s *session) listDevices(string) error {
	listings, err := s.vm.Workspace().Listings()
	if err == nil {
		say(os.Stdout, DeviceTable(listings))
	}
	return err
}

// DeviceTable lays out what .devices and `kiln devices` print.
func DeviceTable(listings []devices.Listing) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	// Writes to a strings.Builder cannot fail.
	_, _ = fmt.Fprintln(table, "#\tTYPE\tNAME\tPLATFORM\tUNITS\tMEMORY\tREPLAY")
	for _, d := range listings {
		mark := ""
		if d.Default {
			mark = " (default)"
		}
		_, _ = fmt.Fprintf(table, "%d%s\t%s\t%s\t%s\t%d\t%s\t%s\n", d.Index, mark, d.Type, d.Name, d.Platform,
			d.ComputeUnits, formatBytes(d.Memory), strings.Trim(fmt.Sprint(d.ReplayModes), "[]"))
	}
	_ = table.Flush()
	return strings.TrimSuffix(out.String(), "\n")
}

func (s *session) memory(string) error {
	return s.onDevice(func(device *compute.Device) {
		stats := device.Heap.Stats()
		say(os.Stdout, fmt.Sprintf("%s in use and %s kept for reuse, of %s", formatBytes(stats.InUse), formatBytes(stats.Pooled), formatBytes(stats.Total)))
	})
}

func formatBytes(bytes int) string {
	size, unit := float64(bytes), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return fmt.Sprintf("%.4g %s", size, unit)
}
