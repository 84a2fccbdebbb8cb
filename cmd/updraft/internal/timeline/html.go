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
		"ticks":   func() []time.Duration { return []time.Duration{0, t.Span / 4, t.Span / 2, t.Span * 3 / 4} },
	}).Parse(page)
	if err != nil {
		return err
	}
	return parsed.Execute(out, t)
}
