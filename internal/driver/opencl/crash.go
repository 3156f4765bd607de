package opencl

// #include "glue.h"
import "C"

import (
	"fmt"
	"io"
	"os"
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// crash is the first kernel fault in this process. It stops every CPU device,
// since they share their driver's threads and the process's memory.
var crash = struct {
	happened chan struct{}
	reason   string
}{happened: make(chan struct{})}

// Crashed is closed when a kernel has crashed. It is nil for a device that is no CPU.
func (d *Device) Crashed() <-chan struct{} {
	if !d.isCPU() {
		return nil
	}
	return crash.happened
}

// CrashReason says what the kernel did, once Crashed is closed.
func (d *Device) CrashReason() string {
	select {
	case <-d.Crashed():
		return crash.reason
	default:
		return ""
	}
}

func repairSignals() { C.kiln_repair_signals() }

// catchCrashes installs the handler that reports a kernel's fault through a pipe.
var catchCrashes = sync.OnceValue(func() error {
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK); err != nil {
		return fmt.Errorf("cannot watch for kernel crashes: %w", err)
	}
	reports := os.NewFile(uintptr(pipe[0]), "kernel crashes")
	go func() {
		var report C.kiln_crash
		for {
			if _, err := io.ReadFull(reports, unsafe.Slice((*byte)(unsafe.Pointer(&report)), C.sizeof_kiln_crash)); err != nil {
				return
			}
			if crash.reason == "" { // the driver's other threads may follow
				crash.reason = describeCrash(report)
				close(crash.happened)
			}
		}
	}()
	C.kiln_catch_crashes(C.int(pipe[1]))
	return nil
})

func describeCrash(report C.kiln_crash) string {
	signal, address := unix.Signal(report.signal), uintptr(report.address)
	name := unix.SignalName(signal)
	switch {
	case bool(report.compiling):
		return fmt.Sprintf("the driver's compiler crashed (%s)", name)
	case signal == unix.SIGABRT:
		return "the driver aborted (SIGABRT), as it does after a kernel has overwritten its memory"
	case signal != unix.SIGSEGV && signal != unix.SIGBUS:
		return fmt.Sprintf("illegal instruction (%s), which compilers put in place of undefined behaviour", name)
	}
	if place, ok := hostPages.locate(address); ok {
		return fmt.Sprintf("memory access %s (%s at %#x)", place, name, address)
	}
	switch {
	case bool(report.near_stack):
		return fmt.Sprintf("stack overflow: too much private memory, or an access outside a private array (%s at %#x)", name, address)
	case address == 0:
		return fmt.Sprintf("memory access through a null, misaligned or wild pointer (%s)", name)
	}
	return fmt.Sprintf("memory access outside every buffer (%s at %#x)", name, address)
}

var protected struct {
	sync.Mutex
	threads map[string]bool
}

// protectThreads lets the threads that drivers have started report a stack overflow.
func protectThreads() {
	protected.Lock()
	defer protected.Unlock()
	tasks, _ := os.ReadDir("/proc/self/task") // without /proc, only that report is lost
	threads := make(map[string]bool, len(tasks))
	for _, task := range tasks {
		threads[task.Name()] = true
		if id, err := strconv.Atoi(task.Name()); err == nil && !protected.threads[task.Name()] {
			C.kiln_give_signal_stack(C.int(id))
		}
	}
	protected.threads = threads
}
