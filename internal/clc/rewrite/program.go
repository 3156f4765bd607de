// Package rewrite reads OpenCL C kernels and writes variants of them as OpenCL C.
package rewrite

import (
	"errors"
	"slices"
	"strings"

	"kiln/internal/clc"
	"kiln/internal/clsource"
	"kiln/internal/driver"
	"kiln/internal/variant"
)

// own starts every name that a variant brings in.
const own = "kv0_"

// Program is a program that has been read for one device. It never changes.
type Program struct {
	*clc.File
	hash, options string
	habits        habits
}

// Read parses a program that the device has built. An error says why all its kernels must run as written.
func Read(unit *clsource.Unit, info *driver.Info) (*Program, error) {
	options := unit.CompilerOptions()
	habits, err := habitsOf(info, options)
	if err != nil {
		return nil, err
	}
	file, err := clc.Read(unit, info)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(file.Tokens, func(t clsource.Token) bool { return strings.HasPrefix(t.Text, own) }) {
		return nil, errors.New("it has a name that starts with " + own)
	}
	if slices.ContainsFunc(file.Tokens, func(t clsource.Token) bool { return strings.Trim(t.Text, "_") == "may_alias" }) {
		return nil, errors.New("it has a type with may_alias") // which a type loses when it is spelt out again
	}
	// A variant has static functions, which came with OpenCL C 1.2. Its macros are already expanded.
	built := strings.ReplaceAll(strings.Join(options, " "), "-cl-std=CL1.1", "-cl-std=CL1.2")
	return &Program{file, unit.Hash(), built, habits}, nil
}

// Kernel returns the kernel of that name. One that was not understood has an obstacle in every footprint.
func (p *Program) Kernel(name string) variant.Kernel { return &kernel{p, name} }

type kernel struct {
	*Program
	name string
}

func (k *kernel) ID() string { return k.hash + " " + k.name }

func (k *kernel) Footprint(launch *variant.Launch) variant.Footprint {
	found, err := k.analyse(launch, launch.Range.Box())
	if err != nil {
		return variant.Footprint{Obstacle: err.Error()}
	}
	return found.Footprint
}

// reached returns the declarations that f needs, its own included, in the program's order.
func (p *Program) reached(f *clc.Function) (needed []*clc.Declaration) {
	seen, symbols := map[*clc.Declaration]bool{}, map[*clc.Symbol]bool{f.Symbol: true}
	for pending := []*clc.Symbol{f.Symbol}; len(pending) > 0; pending = pending[1:] {
		if problem := pending[0].Problem; problem != "" {
			refuse(problem)
		}
		for _, d := range pending[0].Declarations {
			if seen[d] {
				continue
			}
			seen[d] = true
			for _, s := range p.Names[d.From:d.To] {
				if s != nil && !symbols[s] {
					symbols[s], pending = true, append(pending, s)
				}
			}
		}
	}
	for _, d := range p.Declarations {
		if seen[d] || strings.Contains(p.Tokens[d.From].Text, " EXTENSION ") {
			needed = append(needed, d)
		}
	}
	return needed
}

// obstacle unwinds an analysis, or the writing of a variant.
type obstacle string

func refuse(reason string) { panic(obstacle(reason)) }

// catch is deferred to turn an obstacle into an error.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case obstacle:
		*err = errors.New(string(cause))
	default:
		panic(cause)
	}
}
