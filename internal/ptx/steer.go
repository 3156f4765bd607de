package ptx

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Steering is what a kernel does, beside its own work, in a loop on the device or with a value from memory.
type Steering struct {
	// Fetched has a bit for each value that is read through a pointer. Those pointers follow the kernel's parameters.
	Fetched uint64
	// Guarded adds a last parameter, a Guard.
	Guarded bool
}

// Guard lets a kernel run only as part of a pass that a loop really makes. Its addresses are those of 64-bit words.
//
// The first kernel of a pass lets it through if the one before was, the flag holds and the limit allows.
// It notes that in Passed, which is all that the others can see, since their Most is 0.
type Guard struct {
	Passed, Pass, Limit uint64
	// The flag holds if its bits under Mask are from 1 to Most.
	Flag, Mask, Most uint64
}

// guardCode surrounds the wait for the grid before. Passed is also loaded ahead of that, since a stale count is only ever too low.
const guardCode = `{
.reg .b64 %$passed, %$count, %$pass, %$limit, %$flag, %$mask, %$most;
.reg .b32 %$ids, %$id;
.reg .pred %$runs, %$leads;
ld.param.u64 %$passed, [$guard];
ld.param.u64 %$pass, [$guard+8];
ld.global.u64 %$count, [%$passed];
WAIT
setp.lt.u64 %$runs, %$pass, %$count;
@%$runs bra $run;
ld.param.u64 %$limit, [$guard+16];
ld.param.u64 %$flag, [$guard+24];
ld.param.u64 %$mask, [$guard+32];
ld.param.u64 %$most, [$guard+40];
ld.global.u64 %$count, [%$passed];
ld.global.u64 %$limit, [%$limit];
ld.global.u64 %$flag, [%$flag];
setp.lt.u64 %$runs, %$pass, %$count;
and.b64 %$flag, %$flag, %$mask;
sub.u64 %$flag, %$flag, 1;
setp.lt.u64 %$leads, %$flag, %$most;
setp.lt.and.u64 %$leads, %$pass, %$limit, %$leads;
setp.eq.and.u64 %$leads, %$pass, %$count, %$leads;
or.pred %$runs, %$runs, %$leads;
@!%$runs ret;
mov.u32 %$ids, %tid.x;
mov.u32 %$id, %tid.y; or.b32 %$ids, %$ids, %$id;
mov.u32 %$id, %tid.z; or.b32 %$ids, %$ids, %$id;
mov.u32 %$id, %ctaid.x; or.b32 %$ids, %$ids, %$id;
mov.u32 %$id, %ctaid.y; or.b32 %$ids, %$ids, %$id;
mov.u32 %$id, %ctaid.z; or.b32 %$ids, %$ids, %$id;
setp.eq.and.u32 %$leads, %$ids, 0, %$leads;
add.u64 %$pass, %$pass, 1;
@%$leads st.volatile.global.u64 [%$passed], %$pass;
$run:
}
`

// Steer returns a module in CUDA's dialect with one kernel changed, and the others left out.
// waits says that the kernel begins by waiting for the grid before it.
func Steer(text, kernel string, steering Steering, waits bool) (string, error) {
	tokens, err := lex(text)
	p, found := &parser{rest: tokens, err: err}, false
	var out []token
	for len(p.rest) > 0 {
		if p.peek(0) != ".entry" {
			out = append(out, p.take(1)...)
			continue
		}
		head, params := p.take(2), p.items()
		directives, body := p.until("{", ";"), p.group()
		if p.err == nil && head[1].text == kernel && len(body) > 1 {
			if params, body, err = steering.apply(params, body, waits); err != nil {
				return "", err
			}
			out, found = slices.Concat(out, head, tokensOf("(%s)", joinList(params)), directives, body), true
		} else if last := len(out) - 1; last >= 0 && (out[last].text == ".visible" || out[last].text == ".weak") {
			out = out[:last]
		}
	}
	if p.err != nil || !found {
		return "", notUnderstood(errors.Join(p.err, fmt.Errorf("it does not define %s", kernel)))
	}
	var result strings.Builder
	for _, t := range out {
		if t.gap != 0 {
			result.WriteByte(t.gap)
		}
		result.WriteString(t.text)
	}
	return result.String() + "\n", nil
}

func (s Steering) apply(params [][]token, body []token, waits bool) (_ [][]token, _ []token, err error) {
	var prologue string
	if body = slices.Clone(body); s.Guarded {
		wait := ""
		if waits {
			// The next kernel can then start, and load its count, while this one runs.
			wait = "griddepcontrol.wait;\ngriddepcontrol.launch_dependents;"
		}
		prologue = strings.NewReplacer("WAIT", wait, "$", reserved+"_guard_").Replace(guardCode)
	}
	for i, declaration := range params {
		if s.Fetched>>i&1 == 0 {
			continue
		}
		declared, pointer := names(declaration), fmt.Sprint(reserved, "_fetch", i)
		if len(declared) != 1 || !loadFrom(body, declared[0], "%"+pointer) {
			return nil, nil, errors.New("it takes the address of a parameter")
		}
		prologue += fmt.Sprintf(".reg .b64 %%%[1]s; ld.param.u64 %%%[1]s, [%[1]s];\n", pointer)
		params = append(params, tokensOf(".param .u64 %s", pointer))
	}
	if s.Guarded {
		params = append(params, tokensOf(".param .align 8 .b8 %s_guard_guard[48]", reserved))
	}
	return params, slices.Concat(body[:1], tokensOf("%s", prologue), body[1:]), nil
}

// loadFrom has each load of a parameter read global memory through a register. It reports false if there is any other use.
func loadFrom(body []token, param, register string) bool {
	load := -1
	for i, t := range body {
		switch {
		case strings.HasPrefix(t.text, "ld.param"):
			load = i
		case t.text == ";":
			load = -1
		case t.text != param:
		case load < 0 || body[i-1].text != "[":
			return false
		default:
			_, form, _ := strings.Cut(strings.TrimPrefix(body[load].text, "ld."), ".")
			body[load].text, body[i].text = "ld.global."+form, register
		}
	}
	return true
}
