package schema

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var (
	// tableText has a line for each type: its name, a tab, and its JSON.
	//go:embed table/types.txt
	tableText string
	// indexText has the name and the length of each of those lines, so that finding one touches no other.
	//go:embed table/index.txt
	indexText string
	//go:embed table/sources.txt
	sourcesText string
)

type row struct {
	text    string
	once    sync.Once
	decoded *Type
}

type index struct {
	names []string
	rows  map[string]*row
}

var loadIndex = sync.OnceValue(func() index {
	rows := make([]row, strings.Count(indexText, "\n"))
	table := index{make([]string, 0, len(rows)), make(map[string]*row, len(rows))}
	rest := tableText
	for line := range strings.Lines(indexText) {
		name, digits, _ := strings.Cut(strings.TrimSpace(line), " ")
		length, err := strconv.Atoi(digits)
		if err != nil || length <= len(name) || length > len(rest) {
			panic("schema: the index does not fit the table at " + name + ": run make schema")
		}
		r := &rows[len(table.names)]
		r.text, rest = rest[len(name)+1:length], rest[length:]
		table.names, table.rows[name] = append(table.names, name), r
	}
	return table
})

// Lookup returns a type, or nil if the table lacks it.
func Lookup(name string) *Type {
	r := loadIndex().rows[name]
	if r == nil {
		return nil
	}
	r.once.Do(func() {
		t := &Type{Name: name}
		if err := t.UnmarshalJSON([]byte(r.text)); err != nil {
			panic(fmt.Sprintf("schema: the table's line for %s is damaged: %v: run make schema", name, err))
		}
		r.decoded = t
	})
	return r.decoded
}

// Names returns the name of every type in the table, sorted.
func Names() []string { return slices.Clone(loadIndex().names) }

// Sources returns a line for each source of the table, with its version and hash.
func Sources() string { return sourcesText }
