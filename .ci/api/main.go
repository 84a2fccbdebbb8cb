// Command apicheck fails if the module in the current folder breaks the exported Go API of its last release.
// Additions pass.
//
// The listing is that API as compressed export data, with no file names. To renew it at a release, run
// `make api-listing` on the released commit, and commit the result. Nothing else may change it.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

func main() {
	write := flag.Bool("write", false, "write the listing, in place of checking against it")
	flag.Parse()
	if err := run(flag.Arg(0), *write); err != nil {
		fmt.Fprintln(os.Stderr, "apicheck:", err)
		os.Exit(1)
	}
}

func run(listing string, write bool) error {
	if listing == "" {
		return errors.New("usage: apicheck [-write] LISTING")
	}
	current, err := load()
	if err != nil {
		return err
	}
	if write {
		return writeListing(listing, current)
	}
	released, err := readListing(listing)
	if err != nil {
		return fmt.Errorf("read %s: %w", listing, err)
	}
	var breaks []string
	for _, old := range released {
		i := slices.IndexFunc(current, func(p *types.Package) bool { return p.Path() == old.Path() })
		if i < 0 {
			breaks = append(breaks, old.Path()+": removed")
			continue
		}
		for _, message := range slices.Concat(incompatible(old, current[i]), incompatibleBehindAliases(old, current[i])) {
			breaks = append(breaks, old.Path()+": "+message)
		}
	}
	if len(breaks) > 0 {
		return fmt.Errorf("these changes break programs written against the last release. Keep the old names working:\n%s", strings.Join(breaks, "\n"))
	}
	return nil
}

// load returns the packages that another module can import and that export something.
func load() ([]*types.Package, error) {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles}, "./...")
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, p := range all {
		if p.Name != "main" && len(p.GoFiles) > 0 && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			paths = append(paths, p.PkgPath)
		}
	}
	slices.Sort(paths)
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, paths...)
	if err != nil {
		return nil, err
	}
	if packages.PrintErrors(loaded) > 0 {
		return nil, errors.New("the module does not build")
	}
	var public []*types.Package
	for _, p := range loaded {
		if slices.ContainsFunc(p.Types.Scope().Names(), token.IsExported) {
			public = append(public, p.Types)
		}
	}
	return public, nil
}

// writeListing writes a bundle, as `apidiff -m -w` does, so that the types that packages share stand once. Later
// versions of x/tools have no bundles: keep the one that x/exp asks for.
func writeListing(name string, api []*types.Package) error {
	var listing bytes.Buffer
	compressed := gzip.NewWriter(&listing)
	// An empty file set leaves out the positions, and with them the paths of the machine.
	if err := errors.Join(gcexportdata.WriteBundle(compressed, token.NewFileSet(), api), compressed.Close()); err != nil {
		return err
	}
	return os.WriteFile(name, listing.Bytes(), 0o644)
}

func readListing(name string) ([]*types.Package, error) {
	listing, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	bundle, err := gzip.NewReader(bytes.NewReader(listing))
	if err != nil {
		return nil, err
	}
	return gcexportdata.ReadBundle(bundle, token.NewFileSet(), map[string]*types.Package{})
}

// incompatible returns apidiff's findings. It takes a type that has moved behind an alias for another type, and says
// "changed from T to other.T" of it, and "changed from T to T" of its uses. Those are left to incompatibleBehindAliases.
func incompatible(old, current *types.Package) (messages []string) {
	for _, change := range apidiff.Changes(old, current).Changes {
		subject, both, _ := strings.Cut(change.Message, ": changed from ")
		from, to, changed := strings.Cut(both, " to ")
		moved := changed && (from == to || subject == from && strings.HasSuffix(to, "."+from))
		if !change.Compatible && !moved {
			messages = append(messages, change.Message)
		}
	}
	return messages
}

// incompatibleBehindAliases compares the types that aliases stand for, where they are declared. apidiff does not look
// at the fields and methods of another package's type.
func incompatibleBehindAliases(old, current *types.Package) (messages []string) {
	for _, name := range old.Scope().Names() {
		before, wasType := old.Scope().Lookup(name).(*types.TypeName)
		after, isType := current.Scope().Lookup(name).(*types.TypeName)
		if !wasType || !isType || !before.Exported() || !before.IsAlias() && !after.IsAlias() {
			continue
		}
		was, is := types.Unalias(before.Type()), types.Unalias(after.Type())
		from, to := declaration(was), declaration(is)
		switch {
		case from != nil && to != nil && from.Pkg() == old && to.Pkg() == current:
			// apidiff follows a type that is renamed within its package.
		case from != nil && to != nil && from.Name() == to.Name():
			about := regexp.MustCompile(`^(\(\*)?` + from.Name() + `\b`)
			for _, message := range incompatible(from.Pkg(), to.Pkg()) {
				if about.MatchString(message) {
					messages = append(messages, message)
				}
			}
		case was.String() != is.String():
			messages = append(messages, fmt.Sprintf("%s: changed from %s to %s", name, was, is))
		}
	}
	return messages
}

// declaration returns the name of a type that a package declares, or nil.
func declaration(t types.Type) *types.TypeName {
	if named, ok := t.(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj()
	}
	return nil
}
