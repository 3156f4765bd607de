package nvrtc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Find returns the NVRTC that Kiln would use, without loading it. KILN_NVRTC names its file, or a folder to look under.
func Find() (*Compiler, error) {
	if chosen := os.Getenv("KILN_NVRTC"); chosen != "" {
		if c := At(chosen); c != nil {
			return c, nil
		}
		return nil, fmt.Errorf("CUDA C needs NVRTC, but KILN_NVRTC is %s, where there is no libnvrtc.so", chosen)
	}
	for _, root := range usualRoots() {
		if c := under(root); c != nil {
			return c, nil
		}
	}
	return nil, errors.New("CUDA C needs NVIDIA's compiler NVRTC (libnvrtc.so), which was not found. Install the CUDA toolkit, " +
		"conda's cuda-nvrtc and cuda-cudart-dev, or pip's nvidia-cuda-nvrtc and nvidia-cuda-runtime; or set KILN_NVRTC to its path")
}

// At returns the NVRTC in a file or under a folder, or nil.
func At(path string) *Compiler { return cmp.Or(compilerAt(path), under(path)) }

// usualRoots lists what the environment points at before what is merely installed.
func usualRoots() (roots []string) {
	for _, name := range []string{"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "LD_LIBRARY_PATH"} {
		roots = append(roots, filepath.SplitList(os.Getenv(name))...)
	}
	prefixOf := func(program string) string {
		path, _ := exec.LookPath(program)
		return filepath.Dir(filepath.Dir(path))
	}
	home, _ := os.UserHomeDir()
	versions, _ := filepath.Glob("/usr/local/cuda-*")
	slices.SortFunc(versions, newestFirst)
	roots = slices.Concat(roots, []string{prefixOf("nvcc"), "/usr/local/cuda", "/opt/cuda"}, versions,
		[]string{prefixOf("python3"), filepath.Join(home, ".local"), "/usr/local", "/usr"})
	// Code is never loaded from wherever a script happens to be run.
	return slices.DeleteFunc(roots, func(root string) bool { return !filepath.IsAbs(root) })
}

// libraryFolders are where the toolkit, conda, Debian and pip's wheels put the library.
var libraryFolders = []string{".", "lib64", "lib", "lib/*-linux-gnu", "lib/python3*/*-packages/nvidia/cu*/lib"}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

func under(root string) *Compiler {
	for _, folder := range libraryFolders {
		paths, _ := filepath.Glob(filepath.Join(globEscaper.Replace(root), folder, "libnvrtc.so.*"))
		slices.SortFunc(paths, func(a, b string) int { return newestFirst(filepath.Base(a), filepath.Base(b)) })
		for _, path := range paths {
			if c := compilerAt(path); c != nil {
				return c
			}
		}
	}
	return nil
}

func newestFirst(a, b string) int { return slices.Compare(numbersIn(b), numbersIn(a)) }

func numbersIn(name string) (numbers []int) {
	for digits := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(digits)
		numbers = append(numbers, number)
	}
	return numbers
}

// headerFolders are where the same layouts have the toolkit's headers, seen from the library's real folder.
var headerFolders = []string{"../include", "../include/cccl", "../../cuda_runtime/include", "../../cuda_cccl/include", "../../cuda_nvcc/include"}

func compilerAt(path string) *Compiler {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	file, err := os.Stat(path)
	if err != nil || file.IsDir() {
		return nil
	}
	c, folders := &Compiler{Path: path}, headerFolders
	if strings.HasSuffix(filepath.Dir(path), "-linux-gnu") {
		folders = []string{"../../include"}
	}
	c.Identity = fmt.Sprint(path, " ", file.Size(), " ", file.ModTime().UnixNano())
	for _, folder := range folders {
		folder = filepath.Join(filepath.Dir(path), folder)
		if found, err := os.Stat(folder); err == nil {
			c.folders, c.Identity = append(c.folders, folder), fmt.Sprint(c.Identity, " ", found.ModTime().UnixNano())
		}
	}
	return c
}
