package search

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"runtime"
	"sync"
	"syscall"
	"time"

	"kiln/internal/cache"
	"kiln/internal/clsource"
)

// source is a variant's program, and how its build stands.
type source struct {
	program
	// fingerprint is empty if results for it cannot be reused.
	fingerprint      string
	requested, built bool
	failure          reply
}

// sourceOf reads a variant's files. Each is read once for the whole search, so that an edit cannot mix two programs.
func (s *search) sourceOf(variant int) *source {
	if known := s.sources[variant]; known != nil {
		return known
	}
	request := s.Program(variant)
	found := &source{program: program{Request: request, Files: map[string]file{}, Variant: variant, Kernel: s.Kernel}}
	readFile := request.ReadFile
	request.ReadFile = func(path string) ([]byte, error) {
		f, known := s.files[path]
		if !known {
			data, err := readFile(path)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) {
				return nil, err
			}
			if err == nil {
				f.Data, err = s.arena.keep(data)
			}
			if err != nil {
				f.Problem = err.Error()
			}
			s.files[path] = f
		}
		found.Files[path] = f
		return f.read(s.arena)
	}
	fingerprint, err := s.device.Fingerprint(request)
	if err != nil {
		found.requested, found.built, found.failure = true, true, reply{Status: BuildFailed, Problem: err.Error()}
	} else if fingerprint != "" {
		found.fingerprint = short(cache.KeyOf(fingerprint, s.Kernel))
	}
	s.sources[variant] = found
	return found
}

// detached returns a request that can be built after the search has ended.
func (p *program) detached(a *arena) clsource.Request {
	request, texts := p.Request, map[string][]byte{}
	for path, f := range p.Files {
		if data, err := f.read(a); err == nil {
			texts[path] = data
		}
	}
	request.ReadFile = func(path string) ([]byte, error) {
		if data, found := texts[path]; found {
			return data, nil
		}
		return nil, fs.ErrNotExist
	}
	return request
}

// builds compiles variants into the program cache. Drivers build one program
// at a time in each process, and compilers crash, so each builder is a process.
type builds struct {
	// takeTurns says that nothing runs during builds. The runner is then one of the builders.
	takeTurns bool
	builders  []*process
	runner    *process
	pending   int

	jobs    chan *source
	done    chan built
	cancel  context.CancelFunc
	working sync.WaitGroup
	asked   []*source
}

type built struct {
	source *source
	reply  reply
	err    error
}

func (s *search) newBuilds() *builds {
	const mostBuilders, memoryEach = 16, 2 << 30 // each opens the device
	count := cmp.Or(s.Workers, max(1, min(runtime.GOMAXPROCS(0), mostBuilders, s.device.Info().Memory/memoryEach)))
	if s.onHost() {
		count = cmp.Or(s.Workers, min(runtime.GOMAXPROCS(0), mostBuilders))
	}
	variants := 0
	for _, candidate := range s.Candidates {
		variants = max(variants, candidate.Variant+1)
	}
	count = min(count, variants)
	b := &builds{takeTurns: s.onHost() || count == 1, runner: s.runner}
	if b.takeTurns {
		b.builders = append(b.builders, s.runner)
	}
	for len(b.builders) < count {
		builder := &process{setup: s.runner.setup, arena: s.arena}
		builder.setup.Log = "/dev/null"
		b.builders = append(b.builders, builder)
	}
	return b
}

// depth is how many candidates to pick ahead of their results. More keep builders busy, but are picked on less knowledge.
func (b *builds) depth(anyWorks bool) int {
	if b.takeTurns && anyWorks && len(b.builders) > 1 {
		return 3 * len(b.builders)
	}
	return len(b.builders) + len(b.builders)/4
}

func (b *builds) request(s *source) {
	if s.requested {
		return
	}
	if b.cancel == nil {
		var ctx context.Context
		ctx, b.cancel = context.WithCancel(context.Background())
		b.jobs, b.done = make(chan *source, b.depth(true)), make(chan built, b.depth(true))
		for _, builder := range b.builders {
			b.working.Go(func() { b.work(ctx, builder) })
		}
	}
	s.requested, b.pending, b.asked = true, b.pending+1, append(b.asked, s)
	b.jobs <- s
}

func (b *builds) work(ctx context.Context, builder *process) {
	if builder != b.runner {
		defer builder.stop()
	}
	for {
		select {
		case <-ctx.Done():
			return
		case job := <-b.jobs:
			answer, err := builder.ask(ctx, request{Program: &job.program})
			b.done <- built{job, answer, err}
		}
	}
}

// collect takes in the builds that have ended, and waits a while for the first.
func (b *builds) collect(ctx context.Context, wait time.Duration) error {
	for timeout := time.After(wait); wait > 0 || len(b.done) > 0; wait = 0 {
		select {
		case <-ctx.Done():
		case <-timeout:
		case ended := <-b.done:
			if ended.err != nil {
				return ended.err
			}
			b.pending--
			ended.source.built, ended.source.failure, ended.source.BuildTime = true, ended.reply, ended.reply.BuildTime
		}
	}
	return context.Cause(ctx)
}

// stop ends the builders, and forgets the builds that they had not finished.
func (b *builds) stop() {
	if b.cancel == nil {
		return
	}
	b.cancel()
	b.working.Wait()
	for _, s := range b.asked {
		s.requested = s.built
	}
	b.cancel, b.asked, b.pending = nil, nil, 0
}
