package devices

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kiln/internal/driver"
)

const cpu = "TYPE=CL_DEVICE_TYPE_CPU"

// mock compiles a driver whose one device has the given name.
func mock(t *testing.T, name string, macros ...string) string {
	t.Helper()
	library := filepath.Join(t.TempDir(), "lib"+name+".so")
	args := []string{"-shared", "-fPIC", "-I../driver/opencl", "testdata/mock.c", "-o", library, fmt.Sprintf("-DNAME=%q", name)}
	for _, macro := range macros {
		args = append(args, "-D"+macro)
	}
	if output, err := exec.Command("cc", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return library
}

// machine makes these the only installed drivers, and returns where warnings go.
func machine(t *testing.T, hasGPU bool, libraries ...string) *strings.Builder {
	t.Helper()
	folder, said := t.TempDir(), new(strings.Builder)
	for i, library := range libraries {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".icd")), []byte(library+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("OCL_ICD_VENDORS", folder)
	t.Setenv("OCL_ICD_FILENAMES", "")
	files, writer := gpuFiles, warnings
	t.Cleanup(func() { gpuFiles, warnings = files, writer })
	gpuFiles, warnings = nil, said
	if hasGPU {
		gpuFiles = []string{folder}
	}
	warned.Clear()
	return said
}

func open(t *testing.T, selector string) driver.Device {
	t.Helper()
	found, err := Find(selector, "")
	if err != nil {
		t.Fatal(err)
	}
	device, err := found.Open()
	if err != nil {
		t.Fatal(err)
	}
	return device
}

// listed returns the devices' names, with a star after the default.
func listed(t *testing.T) string {
	t.Helper()
	listings, err := Listings("", "")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, listing := range listings {
		names = append(names, listing.Name+map[bool]string{true: "*"}[listing.Default])
	}
	return strings.Join(names, " ")
}

func TestBrokenDriverIsNamed(t *testing.T) {
	host := mock(t, "host", cpu)
	for _, broken := range []struct{ name, library, want string }{
		{"missing", "libmissing.so", "No such file"},
		{"no driver", "libc.so.6", "no clIcdGetPlatformIDsKHR"},
		{"platforms fail", mock(t, "card", "PLATFORM_STATUS=CL_OUT_OF_HOST_MEMORY"), "CL_OUT_OF_HOST_MEMORY"},
		{"devices fail", mock(t, "card", "DEVICE_STATUS=CL_OUT_OF_RESOURCES"), "clGetDeviceIDs: CL_OUT_OF_RESOURCES"},
		{"too old", mock(t, "card", `VERSION="OpenCL 1.1"`), "older than OpenCL 1.2"},
		{"no table", mock(t, "card", "NO_TABLE"), "no dispatch table"},
		{"one tag", mock(t, "card", "ICD2", "ONE_TAG"), "part of cl_khr_icd 2.0"},
		{"no setter", mock(t, "card", "ICD2", "NO_SETTER"), "part of cl_khr_icd 2.0"},
	} {
		t.Run(broken.name, func(t *testing.T) {
			explains := func(text string) bool {
				return strings.Contains(text, broken.library) && strings.Count(text, broken.want) == 1
			}
			said := machine(t, true, broken.library, host)
			for selector, advice := range map[string]string{"": "--device cpu", "opencl:": "--device cpu", "gpu": "no device matches"} {
				_, err := Find(selector, "")
				if _, ok := errors.AsType[*UnavailableError](err); !ok || !explains(err.Error()) || !strings.Contains(err.Error(), advice) {
					t.Errorf("selector %q gave %v", selector, err)
				}
			}
			if open(t, "cpu"); said.Len() != 0 {
				t.Errorf("asking for the CPU gave %q", said)
			}
			if names := listed(t); names != "host" || !explains(said.String()) {
				t.Errorf("listed %q with %q", names, said)
			}

			said = machine(t, false, broken.library, host)
			open(t, "")
			if name := open(t, "").Info().Name; name != "host" || !explains(said.String()) {
				t.Errorf("a machine with no GPU opened %q with %q", name, said)
			}
		})
	}
}

func TestAnotherGPUOpensWithAWarning(t *testing.T) {
	said := machine(t, true, "libmissing.so", mock(t, "card"))
	if name := open(t, "").Info().Name; name != "card" || !strings.Contains(said.String(), "libmissing.so") {
		t.Errorf("opened %q with %q", name, said)
	}
}

func TestDriverWithoutItsHardwareIsNotBroken(t *testing.T) {
	said := machine(t, true, mock(t, "a", "PLATFORM_STATUS=CL_PLATFORM_NOT_FOUND_KHR"),
		mock(t, "b", "DEVICE_STATUS=CL_DEVICE_NOT_FOUND", `VERSION="OpenCL 1.1"`), mock(t, "host", cpu))
	open(t, "")
	if names := listed(t); names != "host*" || said.Len() != 0 {
		t.Errorf("listed %q with %q", names, said)
	}
}

func TestCardComesBeforeIntegratedGPU(t *testing.T) {
	machine(t, true, mock(t, "host", cpu), mock(t, "chip", "INTEGRATED"), mock(t, "card"))
	if names := listed(t); names != "host chip card*" {
		t.Errorf("listed %q", names)
	}
}

func TestEmulatedGPUComesLast(t *testing.T) {
	machine(t, false, mock(t, "llvmpipe", `PLATFORM="rusticl"`), mock(t, "host", cpu))
	if names := listed(t); names != "llvmpipe host*" {
		t.Errorf("listed %q", names)
	}
}

func TestMesaUsersAreToldOfRusticl(t *testing.T) {
	clover, host := mock(t, "old", `PLATFORM="Clover"`, `VERSION="OpenCL 1.1"`), mock(t, "host", cpu)
	for _, c := range []struct {
		selector  string
		libraries []string
	}{{"", nil}, {"gpu", []string{host}}, {"", []string{clover, host}}} {
		machine(t, true, c.libraries...)
		if _, err := Find(c.selector, ""); err == nil || !strings.Contains(err.Error(), "RUSTICL_ENABLE") {
			t.Errorf("%q among %q gave %v", c.selector, c.libraries, err)
		}
	}
	said := machine(t, true, clover, mock(t, "card", `PLATFORM="rusticl"`))
	if name := open(t, "").Info().Name; name != "card" || said.Len() != 0 {
		t.Errorf("opened %q with %q", name, said)
	}
}

func TestFallingBackFromCUDAWarns(t *testing.T) {
	said := machine(t, true, mock(t, "card", fmt.Sprintf("PLATFORM=%q", driver.NVIDIA)))
	if open(t, "opencl:gpu"); said.Len() != 0 {
		t.Errorf("asking for plain OpenCL gave %q", said)
	}
	if backend := open(t, "").Info().Backend; backend != "opencl" || !strings.Contains(said.String(), "CUDA could not be started on card") {
		t.Errorf("opened %q with %q", backend, said)
	}
}

func TestFilenamesComeFirst(t *testing.T) {
	a, b, c := mock(t, "a"), mock(t, "b"), mock(t, "c")
	said := machine(t, true, a, b)
	t.Setenv("OCL_ICD_FILENAMES", c+"::"+b+":")
	if names := listed(t); names != "c* b a" || said.Len() != 0 {
		t.Errorf("listed %q with %q", names, said)
	}
	t.Setenv("OCL_ICD_VENDORS", a) // as --check names Oclgrind
	if names := listed(t); names != "a*" {
		t.Errorf("one library gave %q", names)
	}
}

func TestLoaderManagedDispatch(t *testing.T) {
	machine(t, true, mock(t, "card", "ICD2"))
	device := open(t, "")
	defer device.Close()
	memory, err := device.Alloc(4)
	if err != nil {
		t.Fatal(err)
	}
	region, got := driver.Region{Memory: memory, Size: 4}, make([]byte, 4)
	err = errors.Join(device.Submit(&driver.Task{Kind: driver.Fill, Dst: region, Pattern: []byte("ab")}), device.Read(region, got))
	if err != nil || string(got) != "abab" {
		t.Errorf("read %q, %v", got, err)
	}

	_, err = device.Build(driver.Source{Text: "kernel void k() {}"})
	for _, err := range []error{err, device.Finish()} {
		if err == nil || !strings.Contains(err.Error(), "CL_INVALID_OPERATION") {
			t.Errorf("a function that the driver lacks gave %v", err)
		}
	}
}
