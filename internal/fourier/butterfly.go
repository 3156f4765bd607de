package fourier

import (
	"fmt"
	"strconv"
	"strings"
)

// code is OpenCL C being written.
type code struct {
	strings.Builder
	double bool
	names  int
}

func (c *code) line(format string, args ...any) { fmt.Fprintf(c, format+"\n", args...) }

// value names the result of an expression.
func (c *code) value(format string, args ...any) string {
	c.names++
	name := fmt.Sprint("t", c.names)
	c.line("  VALUE %s = %s;", name, fmt.Sprintf(format, args...))
	return name
}

func (c *code) number(x float64) string {
	if c.double {
		return strconv.FormatFloat(x, 'e', -1, 64)
	}
	return strconv.FormatFloat(x, 'e', -1, 32) + "f"
}

// transform writes the forward transform of some values, without loops, and returns the names of its results.
func (c *code) transform(x []string) []string {
	n, primes := len(x), primeFactors(len(x))
	switch {
	case n == 1:
		return x
	case n == 2:
		return []string{c.value("%s + %s", x[0], x[1]), c.value("%s - %s", x[0], x[1])}
	case len(primes) == 1:
		return c.oddTransform(x)
	}
	columns := primes[0]
	if n%4 == 0 && n > 4 {
		columns = 4
	}
	rows := make([][]string, n/columns)
	for j := range columns {
		var column []string
		for i := j; i < n; i += columns {
			column = append(column, x[i])
		}
		for k, name := range c.transform(column) {
			rows[k] = append(rows[k], c.turned(name, j*k, n))
		}
	}
	y := make([]string, n)
	for k, row := range rows {
		for j, name := range c.transform(row) {
			y[k+j*len(rows)] = name
		}
	}
	return y
}

// turned multiplies a value by root(k, n).
func (c *code) turned(x string, k, n int) string {
	if 4*k%n == 0 {
		return fmt.Sprintf([...]string{"%s", "(-times_i(%s))", "(-%s)", "times_i(%s)"}[4*k/n], x)
	}
	w := root(k, n)
	return c.value("%s * %s + times_i(%[1]s) * %[3]s", x, c.number(real(w)), c.number(imag(w)))
}

// oddTransform pairs each input with its mirror image, which shares its cosines and has the opposite sines.
func (c *code) oddTransform(x []string) []string {
	n, y := len(x), make([]string, len(x))
	sums, differences := []string{x[0]}, []string{""}
	for j := 1; 2*j < n; j++ {
		sums, differences = append(sums, c.value("%s + %s", x[j], x[n-j])), append(differences, c.value("%s - %s", x[j], x[n-j]))
	}
	y[0] = c.value("%s", strings.Join(sums, " + "))
	for k := 1; 2*k < n; k++ {
		cosines, sines := []string{x[0]}, []string(nil)
		for j := 1; 2*j < n; j++ {
			w := root(j*k, n)
			cosines, sines = append(cosines, sums[j]+" * "+c.number(real(w))), append(sines, differences[j]+" * "+c.number(imag(w)))
		}
		even, odd := c.value("%s", strings.Join(cosines, " + ")), c.value("times_i(%s)", strings.Join(sines, " + "))
		y[k], y[n-k] = c.value("%s + %s", even, odd), c.value("%s - %s", even, odd)
	}
	return y
}
