package timeline

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"time"

	"updraft/events"
)

//go:embed page.html
var page string

// WriteHTML writes the timeline as one page that loads nothing and runs no script.
func (t *Timeline) WriteHTML(out io.Writer) error {
	parsed, err := template.New("page").Funcs(template.FuncMap{
		"brief":   brief,
		"text":    events.Printable,
		"percent": func(d time.Duration) string { return fmt.Sprintf("%.2f", 100*float64(d)/float64(t.Span)) },
		"ticks":   t.ticks,
	}).Parse(page)
	if err != nil {
		return err
	}
	return parsed.Execute(out, t)
}

// ticks divides the span at two to six round times, and leaves room for the last one's label.
func (t *Timeline) ticks() []time.Duration {
	step := time.Millisecond
	// 1, 2 and 5 times each power of ten up to 10 s; then 30 s, 1, 2, 5, 10 and 30 min; and from an hour on, doubles.
	for _, ms := range []int64{2, 5, 10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 10e3, 30e3, 60e3, 120e3, 300e3, 600e3, 1800e3, 3600e3} {
		if 6*step < t.Span {
			step = time.Duration(ms) * time.Millisecond
		}
	}
	for 6*step < t.Span {
		step *= 2
	}
	ticks := []time.Duration{0, step}
	for at := 2 * step; at < t.Span*9/10; at += step {
		ticks = append(ticks, at)
	}
	return ticks
}
