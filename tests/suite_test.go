package tests

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"kiln/internal/testenv"
)

// scriptEnv has one driver offer two devices, for the scripts that use several.
func scriptEnv(driver testenv.Driver) []string {
	if driver.Name == "pocl7" {
		return append(driver.Env(), "POCL_DEVICES=cpu cpu")
	}
	return driver.Env()
}

func TestSuite(t *testing.T) {
	root, kiln := testenv.Root(t), testenv.Kiln(t)
	testenv.EachDriver(t, func(t *testing.T, driver testenv.Driver) {
		t.Parallel()
		t.Log(strings.TrimSpace(run(t, root, driver.Env(), kiln, "-e", "console.log(gpu.info.name, gpu.info.driverVersion)")))
		modes := run(t, root, driver.Env(), kiln, "-e", "console.log(...gpu.info.replayModes)")
		for mode := range strings.FieldsSeq(modes) {
			t.Run(mode, func(t *testing.T) {
				report := run(t, root, append(scriptEnv(driver), "KILN_REPLAY="+mode), kiln, "test", "tests/suite")
				for line := range strings.Lines(report) {
					if strings.Contains(strings.ToLower(line), "skip") {
						t.Log(strings.TrimSpace(line))
					}
				}
			})
		}
	})
}

// Each example checks its own result.
func TestExamples(t *testing.T) {
	kiln := testenv.Kiln(t)
	testenv.EachDriver(t, func(t *testing.T, driver testenv.Driver) {
		t.Parallel()
		for _, example := range find(t, "scripts/*.[jt]s") {
			t.Run(filepath.Base(example), func(t *testing.T) {
				if run(t, t.TempDir(), scriptEnv(driver), kiln, "run", example) == "" {
					t.Error("the example printed nothing")
				}
			})
		}
	})
}

// TestPackages repeats the Go tests that can open a device on the drivers that go test ./... does not use.
func TestPackages(t *testing.T) {
	packages := devicePackages(t)
	testenv.EachDriver(t, func(t *testing.T, driver testenv.Driver) {
		if driver.Name == "system" {
			t.Skip("go test ./... uses this driver")
		}
		t.Parallel()
		env := append(driver.Env(), "KILN="+testenv.Kiln(t))
		t.Log("\n" + run(t, testenv.Root(t), env, "go", append([]string{"test", "-count=1", "-timeout=25m"}, packages...)...))
	})
}

// devicePackages returns the back end, and each other package whose tests can choose a device.
func devicePackages(t *testing.T) []string {
	listing := run(t, testenv.Root(t), nil, "go", "list", "-test", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")
	packages := []string{"kiln/internal/driver/opencl"}
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		if tested, isTest := strings.CutSuffix(paths[0], ".test"); isTest && tested != "kiln/tests" && slices.Contains(paths, "kiln/internal/devices") {
			packages = append(packages, tested)
		}
	}
	if !slices.Contains(packages, "kiln/runtime") {
		t.Fatalf("the runtime is not among %v", packages)
	}
	return packages
}

func TestNoRaces(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	t.Log(run(t, testenv.Root(t), nil, "go", "test", "-race", "-count=1", "./runtime", "./bindings", "./internal/compute", "./internal/optimize"))
}
