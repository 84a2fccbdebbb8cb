package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"updraft/schema"
)

func readTable(folder string) (map[string]*schema.Type, error) {
	if _, err := os.Stat(folder); err != nil {
		return nil, fmt.Errorf("%w: run this from the root of the repository, or give -out", err)
	}
	text, err := fs.ReadFile(os.DirFS(folder), "types.txt")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	types := map[string]*schema.Type{}
	for line := range bytes.Lines(text) {
		name, facts, _ := bytes.Cut(line, []byte("\t"))
		t := &schema.Type{Name: string(name)}
		if err := json.Unmarshal(facts, t); err != nil {
			return nil, fmt.Errorf("read the table's line for %s: %w; empty types.txt to start afresh", name, err)
		}
		types[t.Name] = t
	}
	return types, nil
}

func writeTable(folder string, types map[string]*schema.Type, sources string) error {
	var table, index []byte
	for _, name := range slices.Sorted(maps.Keys(types)) {
		facts, err := json.Marshal(types[name])
		if err != nil {
			return fmt.Errorf("encode %s: %w", name, err)
		}
		start := len(table)
		table = fmt.Appendf(table, "%s\t%s\n", name, facts)
		index = fmt.Appendf(index, "%s %d\n", name, len(table)-start)
	}
	for name, text := range map[string][]byte{"types.txt": table, "index.txt": index, "sources.txt": []byte(sources)} {
		if err := os.WriteFile(filepath.Join(folder, name), text, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// walk visits each shape once, under the first path that leads to it.
func walk(s *schema.Shape, path string, seen map[*schema.Shape]bool, visit func(string, *schema.Shape)) {
	if s == nil || seen[s] {
		return
	}
	seen[s] = true
	visit(path, s)
	walk(s.Items, path, seen, visit)
	for _, alternative := range s.Alternatives {
		walk(alternative, path, seen, visit)
	}
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		walk(s.Properties[key], path+key+".", seen, visit)
	}
}

// missing returns the topmost property paths that t has and other lacks.
func missing(t, other *schema.Type) []string {
	var paths []string
	walk(t.Root, "", map[*schema.Shape]bool{}, func(parent string, s *schema.Shape) {
		for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
			if other.At(parent+key) == nil && t.At(parent+key) != nil && !schema.Covers(paths, parent+key) {
				paths = append(paths, parent+key)
			}
		}
	})
	return paths
}

// changes lists, in Markdown, what differs between two tables.
func changes(before, after map[string]*schema.Type) string {
	var lines []string
	for name := range before {
		if after[name] == nil {
			lines = append(lines, "- "+name+": removed\n")
		}
	}
	for name, t := range after {
		notes := []string{"new type"}
		if old := before[name]; old != nil {
			notes = typeChanges(old, t)
		}
		if len(notes) > 0 {
			lines = append(lines, "- "+name+": "+strings.Join(notes, "; ")+"\n")
		}
	}
	if len(lines) == 0 {
		return fmt.Sprintf("The table has %d types. No type or property is new.\n", len(after))
	}
	slices.Sort(lines)
	return fmt.Sprintf("The table has %d types. What changed:\n\n%s", len(after), strings.Join(lines, ""))
}

func typeChanges(old, t *schema.Type) []string {
	var notes []string
	note := func(label string, values []string) {
		if len(values) > 0 {
			notes = append(notes, label+" "+strings.Join(values, ", "))
		}
	}
	without := func(all, known []string) []string {
		return slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(known, name) })
	}
	note("new properties", missing(t, old))
	note("removed properties", missing(old, t))
	note("new attributes", without(t.Attributes, old.Attributes))
	note("now create-only", without(t.CreateOnly, old.CreateOnly))
	note("no longer create-only", without(old.CreateOnly, t.CreateOnly))
	if !slices.Equal(old.Identifier, t.Identifier) {
		note("identifier is now", t.Identifier)
	}
	if old.Provisionable != t.Provisionable {
		notes = append(notes, map[bool]string{true: "now provisionable", false: "no longer provisionable"}[t.Provisionable])
	}
	return notes
}
