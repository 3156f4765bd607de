package clsource

import (
	"strconv"
	"strings"
)

// Precedence returns how tightly a binary operator of C binds, from 1 for ||, or 0 for anything else.
func Precedence(operator string) int {
	switch operator {
	case "||":
		return 1
	case "&&":
		return 2
	case "|":
		return 3
	case "^":
		return 4
	case "&":
		return 5
	case "==", "!=":
		return 6
	case "<", ">", "<=", ">=":
		return 7
	case "<<", ">>":
		return 8
	case "+", "-":
		return 9
	case "*", "/", "%":
		return 10
	}
	return 0
}

// holds decides the condition of an #if, #ifdef or #ifndef, and notes what it assumed of the compiler.
func (p *preprocessor) holds(directive string, words []word) bool {
	if directive != "if" {
		expect(len(words) > 0)
		return p.holds("if", []word{{kind: identifier, text: "defined"}, words[0]}) == (directive == "ifdef")
	}
	for i := 1; i < len(words); i++ {
		words[i].painted = words[i-1].text == "defined" || i > 1 && words[i-1].text == "(" && words[i-2].text == "defined"
	}
	c := condition{preprocessor: p, words: p.expand(words)}
	result := c.choice().n != 0
	expect(len(c.words) == 0)
	if c.guessed {
		text := "(" + strings.Join(c.spelt, " ") + ")"
		if !result {
			text = "!" + text
		}
		if !p.assumed[text] {
			p.assumed[text], p.Assumed = true, append(p.Assumed, text)
		}
	}
	return result
}

// condition evaluates an expanded #if.
type condition struct {
	*preprocessor
	words []word
	// spelt is what has been read, without any name that the program itself has defined or undefined.
	spelt   []string
	guessed bool
}

type number struct {
	n        int64
	unsigned bool
}

func truth(b bool) number {
	if b {
		return number{n: 1}
	}
	return number{}
}

func (c *condition) take() word {
	expect(len(c.words) > 0)
	w := c.words[0]
	c.words, c.spelt = c.words[1:], append(c.spelt, w.text)
	return w
}

func (c *condition) accept(text string) bool {
	return len(c.words) > 0 && c.words[0].text == text && c.take().text == text
}

func (c *condition) choice() number {
	defer c.nest()()
	test := c.binary(1)
	if !c.accept("?") {
		return test
	}
	yes := c.choice()
	expect(c.accept(":"))
	no := c.choice()
	if test.n == 0 {
		yes.n = no.n
	}
	return number{yes.n, yes.unsigned || no.unsigned}
}

func (c *condition) binary(least int) number {
	left := c.operand()
	for len(c.words) > 0 && Precedence(c.words[0].text) >= least {
		operator := c.take().text
		left = left.apply(operator, c.binary(Precedence(operator)+1))
	}
	return left
}

func (c *condition) operand() number {
	defer c.nest()()
	start := len(c.spelt)
	w := c.take()
	switch w.text {
	case "(":
		inner := c.choice()
		expect(c.accept(")"))
		return inner
	case "!":
		return truth(c.operand().n == 0)
	case "+", "-":
		return number{}.apply(w.text, c.operand())
	case "~":
		return number{n: -1}.apply("^", c.operand())
	case "defined":
		bracketed := c.accept("(")
		name := c.take()
		expect(!bracketed || c.accept(")"))
		_, defined := c.lookUp(name, start)
		return truth(defined)
	}
	if w.kind == identifier {
		expect(w.text != "__LINE__" && w.text != "__COUNTER__" && w.text != "__INCLUDE_LEVEL__" && c.macros[w.text] == nil)
		n, _ := c.lookUp(w, start)
		if w.text == "__has_builtin" && c.accept("(") {
			expect(c.take().kind == identifier && c.accept(")"))
		}
		return number{n: n}
	}
	digits := strings.TrimRight(w.text, "uUlL")
	n, err := strconv.ParseUint(digits, 0, 64)
	expect(err == nil)
	return number{int64(n), int64(n) < 0 || strings.ContainsAny(w.text[len(digits):], "uU")}
}

// lookUp serves the operand that was spelt from start on.
func (c *condition) lookUp(name word, start int) (value int64, defined bool) {
	expect(name.kind == identifier)
	d, own := c.macros[name.text]
	if !own {
		c.guessed = true
		return c.guess(name.text)
	}
	c.spelt = append(c.spelt[:start], strconv.FormatInt(truth(d != nil).n, 10))
	return 0, d != nil
}

func (a number) apply(operator string, b number) number {
	x, y, unsigned := a.n, b.n, a.unsigned || b.unsigned
	less := func(x, y int64) bool { return unsigned && uint64(x) < uint64(y) || !unsigned && x < y }
	switch operator {
	case "||":
		return truth(x != 0 || y != 0)
	case "&&":
		return truth(x != 0 && y != 0)
	case "==", "!=":
		return truth((x == y) == (operator == "=="))
	case "<", ">=":
		return truth(less(x, y) == (operator == "<"))
	case ">", "<=":
		return truth(less(y, x) == (operator == ">"))
	case "<<", ">>":
		expect(0 <= y && y < 64 && x >= 0)
		if operator == "<<" {
			return number{x << y, a.unsigned}
		}
		return number{x >> y, a.unsigned}
	case "/", "%":
		expect(!unsigned || x >= 0 && y >= 0)
		if y == 0 { // the program was built, so this operand does not count
			x = 0
		} else if operator == "/" {
			x /= y
		} else {
			x %= y
		}
	case "|":
		x |= y
	case "^":
		x ^= y
	case "&":
		x &= y
	case "+":
		x += y
	case "-":
		x -= y
	case "*":
		x *= y
	}
	return number{x, unsigned}
}
