package opencl

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestVendorsSetting(t *testing.T) {
	library, found := FindOclgrind()
	if !found || !openDevice(t).isOclgrind() { // two drivers' LLVMs may not share a process
		t.Skip("runs with Oclgrind as the driver")
	}
	folder := t.TempDir()
	for name, text := range map[string]string{
		"a.icd": library, "b.icd": "\uFEFF" + library + "\r\n", "broken.icd": "libmissing.so", "notes.txt": "libc.so.6",
	} {
		ok(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	for _, vendors := range []string{folder, filepath.Join(folder, "b.icd"), library} {
		t.Setenv("OCL_ICD_VENDORS", vendors)
		if devices, err := Discover(); len(devices) != 1 || devices[0].Info.Type != "cpu" || (err != nil) != (vendors == folder) {
			t.Errorf("%s gave %+v, %v", vendors, devices, err)
		}
		if devices := must(DiscoverNVIDIA()); len(devices) != 0 {
			t.Errorf("%s gave NVIDIA devices %+v", vendors, devices)
		}
	}
}

func TestNoDriver(t *testing.T) {
	t.Setenv("OCL_ICD_FILENAMES", "")
	t.Setenv("OCL_ICD_VENDORS", t.TempDir())
	if devices, err := Discover(); len(devices) != 0 || err != nil {
		t.Errorf("an empty folder gave %v, %v", devices, err)
	}
	for _, vendors := range []string{"libmissing.so", "/missing/driver.icd", "libc.so.6"} {
		t.Setenv("OCL_ICD_VENDORS", vendors)
		if _, err := Discover(); err == nil || !strings.Contains(err.Error(), vendors) {
			t.Errorf("%s gave %v", vendors, err)
		}
	}
}

func TestNVIDIADriverThatShowsNoGPU(t *testing.T) {
	library := filepath.Join(t.TempDir(), "libnvidia-opencl.so.1")
	compiler := exec.Command("cc", "-shared", "-fPIC", "-x", "c", "-o", library, "-")
	compiler.Stdin = strings.NewReader("int clIcdGetPlatformIDsKHR() { return -1001; }")
	ok(t, compiler.Run())
	t.Setenv("OCL_ICD_VENDORS", library)
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	defer func(file string) { nvidiaDeviceFile = file }(nvidiaDeviceFile)

	nvidiaDeviceFile = library
	if _, err := Discover(); err != nil {
		t.Errorf("a GPU hidden on purpose gave %v", err)
	}
	ok(t, os.Unsetenv("CUDA_VISIBLE_DEVICES"))
	if _, err := Discover(); err == nil || !strings.Contains(err.Error(), "has an NVIDIA GPU") {
		t.Errorf("a machine with a GPU gave %v", err)
	}
	nvidiaDeviceFile = library + ".absent"
	if _, err := Discover(); err != nil {
		t.Errorf("a machine without a GPU gave %v", err)
	}
}
