package optimize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"kiln/internal/cache"
	"kiln/internal/compile"
	"kiln/internal/driver"
	"kiln/internal/plan"
	"kiln/internal/variant"
)

// candidate is a spec with its code in each shape that may yet be chosen.
type candidate struct {
	compiler *compile.Compiler
	spec     *variant.Spec
	key      string

	verdict
	judged bool
	// missing holds the shapes that are not in the cache.
	missing []variant.Shape
	builds  []*build
}

// verdict is the outcome of a trial, as it is cached.
type verdict struct {
	Shape variant.Shape
	// Refusal says why no shape is used.
	Refusal string
}

type build struct {
	plan.Variant
	code driver.Program
}

func newCandidate(compiler *compile.Compiler, spec *variant.Spec, key string) *candidate {
	c := &candidate{compiler: compiler, spec: spec, key: key}
	shapes := []variant.Shape{{}}
	if entry, found := compiler.Cache.Get(compiler.VariantKey(key)); found && json.Unmarshal(entry, &c.verdict) == nil {
		if c.judged, shapes[0] = true, c.Shape; c.Refusal != "" {
			return c
		}
	} else {
		shapes = compiler.Language().Shapes(spec)
	}
	for _, shape := range shapes {
		if code := compiler.LoadVariant(c.keyOf(shape)); code == nil || c.add(shape, code) != nil {
			c.missing = append(c.missing, shape)
		}
	}
	if len(shapes) == 0 {
		_, refusal := compiler.Language().Write(spec, variant.Shape{Local: [3]int{1, 1, 1}, Items: [3]int{1, 1, 1}})
		c.judge(nil, cmp.Or(refusal, errors.New("no variant of it is known to gain on this device")).Error())
	}
	return c
}

func (c *candidate) keyOf(shape variant.Shape) cache.Key {
	return c.compiler.VariantKey(c.key, fmt.Sprint(shape))
}

// fetch builds the missing shapes, each on a goroutine of its own within builder, which may decline. It reports whether none is left.
func (c *candidate) fetch(builder func(func())) bool {
	if builder == nil || len(c.missing) == 0 {
		return len(c.missing) == 0
	}
	shapes := c.missing
	codes, failures := make([]driver.Program, len(shapes)), make([]error, len(shapes))
	var group sync.WaitGroup
	for i, shape := range shapes {
		group.Go(func() {
			defer func() {
				if recover() != nil {
					failures[i] = errors.New("its variant could not be written")
				}
			}()
			builder(func() {
				// Other work may have built the same while this waited for its turn.
				if codes[i] = c.compiler.LoadVariant(c.keyOf(shape)); codes[i] == nil {
					codes[i], failures[i] = c.compiler.BuildVariant(c.keyOf(shape), c.spec, shape)
				}
			})
		})
	}
	group.Wait()
	c.missing = nil
	for i, code := range codes {
		if code != nil {
			failures[i] = c.add(shapes[i], code)
		} else if failures[i] == nil {
			c.missing = append(c.missing, shapes[i])
		}
	}
	switch {
	case len(c.builds)+len(c.missing) > 0:
	case errors.Is(errors.Join(failures...), compile.ErrDriverFailed): // which may not happen again, so it is not stored
		c.judged, c.Refusal = true, compile.ErrDriverFailed.Error()
	default:
		c.judge(nil, failures[0].Error())
	}
	return len(c.missing) == 0
}

// add takes over built code, unless the device cannot launch it.
func (c *candidate) add(shape variant.Shape, code driver.Program) error {
	b := &build{plan.Variant{Spec: c.spec, Shape: shape}, code}
	for _, k := range code.Kernels() {
		if k.Info().Name == variant.Name && k.Info().Fallback == "" {
			b.Kernel = k
		}
	}
	if b.Kernel == nil {
		code.Release()
		return errors.New("its variant did not build")
	}
	if c.spec.Regroupable() {
		b.Range = c.spec.Range(shape)
	}
	c.builds = append(c.builds, b)
	return nil
}

// judge settles on one build or on none, and stores that.
func (c *candidate) judge(winner *build, refusal string) {
	if c.judged, c.Refusal = true, refusal; winner != nil {
		c.Shape = winner.Shape
	}
	c.keepOnly(winner)
	if entry, err := json.Marshal(c.verdict); err == nil {
		c.compiler.Cache.Put(c.compiler.VariantKey(c.key), entry)
	}
}

// keepOnly frees the other builds, none of which may be in flight.
func (c *candidate) keepOnly(kept *build) {
	c.builds = slices.DeleteFunc(c.builds, func(b *build) bool {
		if b != kept {
			b.code.Release()
		}
		return b != kept
	})
}
