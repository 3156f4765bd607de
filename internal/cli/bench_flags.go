package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kiln/internal/bench"
)

// benchFlags are the options of kiln bench.
type benchFlags struct {
	selection bench.Selection
	list      bool

	baseline  string
	threshold float64
	anyDevice bool

	json, csv, benchstat, report string
}

func (b *benchFlags) addFlags(command *cobra.Command) {
	flags, settings := command.Flags(), &b.selection.Settings
	flags.SortFlags = false
	flags.StringVarP(&b.selection.Filter, "filter", "f", "", "run only the cases whose names contain or match `REGEXP`")
	flags.FuncP("axis", "a", "replace an axis: `NAME=VALUE,VALUE`", func(text string) error {
		override, err := bench.ParseOverride(text)
		b.selection.Overrides = append(b.selection.Overrides, override)
		return err
	})
	flags.BoolVar(&b.list, "list", false, "print the cases and run none")
	flags.Func("cache", "the cache's `STATE` at each timed call: warm (default) or cold", func(text string) (err error) {
		settings.Cache, err = bench.ParseCache(text)
		return err
	})
	flags.Func("min-time", "sample each case for at least this `TIME` (default 200ms)", setSamplingTime(&settings.MinTime))
	flags.Func("max-time", "stop sampling a case after this `TIME` (default 2s)", setSamplingTime(&settings.MaxTime))
	flags.Func("noise", "stop once the confidence interval is within this `PERCENT` (default 0.5)", func(text string) (err error) {
		if settings.Noise, err = parsePercent(text); err == nil && settings.Noise == 0 {
			err = errors.New("expected a percentage above 0")
		}
		return err
	})

	flags.StringVar(&b.baseline, "baseline", "", "compare with the results in `FILE`, and exit with 1 on a regression")
	b.threshold = bench.DefaultThreshold
	flags.Func("threshold", "a regression is significantly more than this `PERCENT` slower (default 2)", func(text string) (err error) {
		b.threshold, err = parsePercent(text)
		return err
	})
	flags.BoolVar(&b.anyDevice, "any-device", false, "accept a baseline from a different device")

	flags.StringVar(&b.json, "json", "", "write results and raw samples to `FILE`; - is standard output")
	flags.StringVar(&b.csv, "csv", "", "write a row for each case to `FILE`")
	flags.StringVar(&b.benchstat, "benchstat", "", "write Go's benchmark format to `FILE`")
	flags.StringVar(&b.report, "report", "", "write a self-contained HTML page to `FILE`")
}

func setSamplingTime(target *time.Duration) func(string) error {
	return func(text string) (err error) {
		var limit timeLimit
		if err = limit.Set(text); err == nil {
			*target, err = bench.Seconds("it", time.Duration(limit).Seconds())
		}
		return err
	}
}

// parsePercent reads 5 or 5% as 0.05.
func parsePercent(text string) (float64, error) {
	const largest = 1e6
	if percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64); err == nil && percent >= 0 && percent <= largest {
		return percent / 100, nil
	}
	return 0, errors.New("expected a percentage, such as 5 or 0.5%")
}
