package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"updraft/infra/sandbox"
)

const megabyte = 1e6

// spread is a median with the least and the most.
type spread struct{ median, least, most float64 }

func spreadOf[T any](items []T, figure func(T) float64) spread {
	var all []float64
	for _, item := range items {
		all = append(all, figure(item))
	}
	slices.Sort(all)
	n := len(all)
	return spread{(all[(n-1)/2] + all[n/2]) / 2, all[0], all[n-1]}
}

func seconds(s sample) float64 { return s.elapsed.Seconds() }

func total(counts map[string]int) (sum int) {
	for _, n := range counts {
		sum += n
	}
	return sum
}

// optional formats a figure, or a dash for one that does not apply.
func optional(format string, figure float64) string {
	if figure == 0 {
		return "-"
	}
	return fmt.Sprintf(format, figure)
}

// listCounts gives the median of each count.
func listCounts(samples []sample, of func(sample) map[string]int) string {
	names := map[string]int{}
	for _, s := range samples {
		maps.Copy(names, of(s))
	}
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(names)) {
		parts = append(parts, fmt.Sprintf("%s %.0f", name, spreadOf(samples, func(s sample) float64 { return float64(of(s)[name]) }).median))
	}
	return strings.Join(parts, ", ")
}

// tally counts the targets that were judged, those that were missed, and Updraft's runs that failed.
type tally struct{ judged, missed, failed int }

// add returns the verdict.
func (t *tally) add(missed []string, judged int) string {
	t.judged, t.missed = t.judged+judged, t.missed+len(missed)
	if len(missed) > 0 {
		return "NO: " + strings.Join(missed, ", ")
	}
	if judged == 0 {
		return "-"
	}
	return "yes"
}

// group is the samples of one operation by one deployer.
type group []sample

func groupOf(samples []sample, op operation, deployer string) group {
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.operation != op || s.deployer != deployer })
}

func (g group) median(figure func(sample) float64) float64 { return spreadOf(g, figure).median }

func (g group) count(figure func(sample) int) float64 {
	return g.median(func(s sample) float64 { return float64(figure(s)) })
}

func (g group) failure() (first error) {
	for _, s := range g {
		first = cmp.Or(first, s.failure)
	}
	return first
}

func throttledShare(s sample) float64 { return float64(s.throttled) / float64(max(1, total(s.calls))) }

func printScenario(out io.Writer, model sandbox.Model, s scenario, samples []sample, score *tally) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "operation\tby\tseconds\tspread\tlimit\tset by\thops\ttarget\tthrottled\tcdkd/this\twanted\tholds\t"+
		"account calls\town calls\ttransitions\tcold starts\tpeak MB\tcost")
	var notes []string
	for _, op := range operations() {
		peer := groupOf(samples, op, byPeer)
		for _, deployer := range []string{byCommand, byUpload, byPeer} {
			g := groupOf(samples, op, deployer)
			if len(g) == 0 {
				continue
			}
			notes = append(notes, g.note())
			if g.failure() != nil {
				if fmt.Fprintf(table, "%s\t%s\tFAILED%s\n", op, deployer, strings.Repeat("\t-", 15)); deployer != byPeer {
					score.failed++
				}
				continue
			}
			took, l, throttled := spreadOf(g, seconds), g[0].limit, g.median(throttledShare)
			var lead float64
			if len(peer) > 0 && peer.failure() == nil && deployer != byPeer {
				lead = peer.median(seconds) / took.median
			}
			// The targets are the command's.
			var want target
			if deployer == byCommand {
				want = targetOf(model, s, op, l)
			}
			verdict := score.add(want.judge(took.median, lead, throttled))
			if want.lead > 0 && lead == 0 {
				verdict += " (lead not measured)"
			}
			fmt.Fprintf(table, "%s\t%s\t%.2f\t%.2f-%.2f\t%s\t%s\t%s\t%s\t%.1f%%\t%s\t%s\t%s\t", op, deployer, took.median, took.least, took.most,
				optional("%.2f", l.time.Seconds()), cmp.Or(l.cause, "-"), optional("%.0f", float64(l.hops)), optional("%.2f", want.seconds),
				100*throttled, optional("%.2f", lead), optional("%.1f", want.lead), verdict)
			fmt.Fprintf(table, "%.0f\t%.0f\t%.0f\t%.0f\t%s\t$%.5f\n",
				g.count(func(s sample) int { return total(s.calls) }), g.count(func(s sample) int { return total(s.own) }),
				g.count(func(s sample) int { return s.transitions }), g.count(func(s sample) int { return s.coldStarts }),
				optional("%.0f", g.median(func(s sample) float64 { return float64(s.peak) / megabyte })), g.median(func(s sample) float64 { return s.dollars }))
		}
	}
	_ = table.Flush() // nothing is left to tell if the output has gone
	fmt.Fprintln(out, strings.Join(notes, "\n"))
}

// note tells where the calls went.
func (g group) note() string {
	note := fmt.Sprintf("  %s by %s: account [%s], own [%s]", g[0].operation, g[0].deployer,
		listCounts(g, func(s sample) map[string]int { return s.calls }), listCounts(g, func(s sample) map[string]int { return s.own }))
	if refused := listCounts(g, func(s sample) map[string]int { return s.refused }); refused != "" {
		note += ", refused [" + refused + "]"
	}
	if unserved := listCounts(g, func(s sample) map[string]int { return s.unserved }); unserved != "" {
		note += ", NOT SERVED [" + unserved + "]"
	}
	if hop := g.median(func(s sample) float64 { return s.hop.Seconds() * 1000 }); hop != 0 {
		note += fmt.Sprintf(", a hop costs %.0f ms", hop)
	}
	if err := g.failure(); err != nil {
		note += fmt.Sprintf("\n  FAILED: %.3000s", err)
	}
	return note
}
