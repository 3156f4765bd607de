package reference_test

import (
	"slices"
	"strings"
	"testing"

	"kiln/internal/reference"
	"kiln/stdlib"
)

const declarations = `// A comment.
/** The oven. */
declare const oven: Oven;
interface Oven extends Disposable {
  /**
   * Heats up. Then waits.
   * It is slow.
   */
  heat(to: number, options?: {
    /** Hidden; it has a semicolon. */
    fan?: boolean;
  }): void;
  heat(): void;
  (dish: string): void;
}
interface Oven { readonly type: "gas" | "wood"; }
declare module "kiln/bread" {
  export type Loaf = { slices: number };
  /** Bakes. */
  export function bake<T>(loaf: Loaf): T;
}`

func TestHelp(t *testing.T) {
	root := reference.Parse(declarations)
	for name, want := range map[string]string{
		"oven": `const oven: Oven
  The oven.

  heat(to: number, options?: { fan?: boolean; }): void
      Heats up.
  heat(): void
  (dish: string): void
  readonly type: "gas" | "wood"`,
		"oven.heat()": "heat(to: number, options?: { fan?: boolean; }): void\n  Heats up. Then waits.\n  It is slow.\n\nheat(): void",
		"type":        `Oven.type: "gas" | "wood"`,
		"bake":        "function bake<T>(loaf: Loaf): T\n  Bakes.",
		"kiln/bread":  "module \"kiln/bread\"\n\n  type Loaf = { slices: number }\n  function bake<T>(loaf: Loaf): T\n      Bakes.",
		"oven.haet":   `unknown member "haet"; did you mean "heat"?`,
		"bak":         `unknown name "bak"; did you mean "bake"?`,
	} {
		got, err := root.Help(name)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestEveryTopicHasHelp(t *testing.T) {
	root := reference.Parse(stdlib.Declarations())
	for _, topic := range append(root.Topics(nil), "gpu.record", "gpu.info.name", "kiln.exit", "Buffer.read", "console.log") {
		last := topic[strings.LastIndex(topic, ".")+1:]
		if text, err := root.Help(topic); err != nil || !strings.Contains(text, last) {
			t.Errorf("%s: got %q with error %v", topic, text, err)
		}
	}
}

func FuzzHelp(f *testing.F) {
	f.Add(declarations, "oven.heat")
	f.Fuzz(func(t *testing.T, text, name string) {
		if help, err := reference.Parse(text).Help(name); err != nil && help != "" {
			t.Errorf("both %q and %v", help, err)
		}
	})
}

func TestOptionKeys(t *testing.T) {
	declarations := reference.Parse(stdlib.Declarations())
	for _, c := range []struct {
		name     string
		isMember bool
		argument int
		some     string
	}{
		{"", false, 0, "global local offset"}, {"sum", false, 1, "axis keepdims out"}, {"while", true, 2, "max"},
		{"update", true, 0, "args global"}, {"load", true, 1, "defines"}, {"image", true, 0, "width"}, {"copy", true, 0, ""}, {"record", true, 0, ""},
	} {
		keys := declarations.OptionKeys(c.name, c.isMember, c.argument)
		if c.some == "" && len(keys) > 0 || slices.ContainsFunc(strings.Fields(c.some), func(key string) bool { return !slices.Contains(keys, key) }) {
			t.Errorf("%s has the keys %v, want %q among them", c.name, keys, c.some)
		}
	}
}
