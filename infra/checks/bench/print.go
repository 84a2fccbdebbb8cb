package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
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

func printScenario(out io.Writer, s scenario, samples []sample) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "operation\tby\tseconds\tspread\tcdkd/this\tpath\t/path\taccount calls\town calls\ttransitions\tcold starts\tpeak MB\tcost")
	var notes []string
	for _, op := range operations() {
		by := map[string][]sample{}
		var path float64
		for _, each := range samples {
			if each.operation == op {
				by[each.deployer], path = append(by[each.deployer], each), max(path, each.criticalPath.Seconds())
			}
		}
		for _, deployer := range []string{byCommand, byUpload, byPeer} {
			group := by[deployer]
			if len(group) == 0 {
				continue
			}
			median := func(figure func(sample) float64) float64 { return spreadOf(group, figure).median }
			took := spreadOf(group, seconds)
			var lead, ofPath float64
			if peer := by[byPeer]; len(peer) > 0 && deployer != byPeer {
				lead = spreadOf(peer, seconds).median / took.median
			}
			if path > 0 {
				ofPath = took.median / path
			}
			fmt.Fprintf(table, "%s\t%s\t%.2f\t%.2f-%.2f\t%s\t%s\t%s\t%.0f\t%.0f\t%.0f\t%.0f\t%s\t$%.5f\n", op, deployer, took.median, took.least, took.most,
				optional("%.2f", lead), optional("%.2f", path), optional("%.2f", ofPath),
				median(func(s sample) float64 { return float64(total(s.calls)) }), median(func(s sample) float64 { return float64(total(s.own)) }),
				median(func(s sample) float64 { return float64(s.transitions) }), median(func(s sample) float64 { return float64(s.coldStarts) }),
				optional("%.0f", median(func(s sample) float64 { return float64(s.peak) / megabyte })), median(func(s sample) float64 { return s.dollars }))

			note := fmt.Sprintf("  %s by %s: account [%s], own [%s]", op, deployer,
				listCounts(group, func(s sample) map[string]int { return s.calls }), listCounts(group, func(s sample) map[string]int { return s.own }))
			if unserved := listCounts(group, func(s sample) map[string]int { return s.unserved }); unserved != "" {
				note += ", NOT SERVED [" + unserved + "]"
			}
			if hop := median(func(s sample) float64 { return s.hop.Seconds() * 1000 }); s.chain && hop != 0 {
				note += fmt.Sprintf(", a hop costs %.0f ms", hop)
			}
			notes = append(notes, note)
		}
	}
	_ = table.Flush() // nothing is left to tell if the output has gone
	fmt.Fprintln(out, strings.Join(notes, "\n"))
}
