// Command evidence holds the providers to what others have recorded on AWS: errors, replies and Cloud Control's reads.
// It calls nothing. docs/providers.md says what the folder holds, and what is checked.
package main

import (
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// reviewed lists the findings that have been looked into, each as an expression under a comment with the reason.
//
//go:embed reviewed.txt
var reviewed string

func main() {
	all := flag.Bool("all", false, "also print the findings that were reviewed")
	flag.Parse()
	err := errors.New("usage: evidence [-all] FOLDER")
	if flag.NArg() == 1 {
		err = run(os.DirFS(flag.Arg(0)), os.Stdout, *all)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// A tally is what one kind of recording showed.
type tally struct {
	summary string
	// findings gives, for each, the recordings that show it.
	findings map[string][]string
}

func (t *tally) find(source, format string, args ...any) {
	if t.findings == nil {
		t.findings = map[string][]string{}
	}
	text := strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")
	t.findings[text] = append(t.findings[text], source)
}

func run(folder fs.FS, out io.Writer, all bool) error {
	var tables, replies, reads []string
	err := fs.WalkDir(folder, ".", func(name string, _ fs.DirEntry, err error) error {
		switch parent, isJSON := path.Dir(name), path.Ext(name) == ".json"; {
		case path.Base(name) == "aws-errors.tsv":
			tables = append(tables, name)
		case isJSON && path.Base(path.Dir(parent)) == "placebo":
			replies = append(replies, name)
		case isJSON && path.Base(parent) == "corpus":
			reads = append(reads, name)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("read the folder: %w", err)
	}
	if len(tables)+len(replies)+len(reads) == 0 {
		return errors.New("the folder has no aws-errors.tsv, and no folder named placebo or corpus: see docs/providers.md")
	}
	fresh := 0
	for _, kind := range []struct {
		name  string
		files []string
		judge func(fs.FS, []string) (*tally, error)
	}{{"errors", tables, judgeErrors}, {"replies", replies, judgeReplies}, {"reads", reads, judgeReads}} {
		result := &tally{summary: "none in the folder"}
		if len(kind.files) > 0 {
			if result, err = kind.judge(folder, kind.files); err != nil {
				return err
			}
		}
		fresh += result.print(out, kind.name, all)
	}
	if fresh > 0 {
		return fmt.Errorf("%d findings are new: mend each, or add it with its reason to providers/internal/evidence/reviewed.txt", fresh)
	}
	return nil
}

// print returns the number of findings that have not been reviewed.
func (t *tally) print(out io.Writer, kind string, all bool) (fresh int) {
	var known []*regexp.Regexp
	for line := range strings.Lines(reviewed) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			known = append(known, regexp.MustCompile("^"+kind+"$|^(?:"+line+")"))
		}
	}
	for _, text := range slices.Sorted(maps.Keys(t.findings)) {
		label := "reviewed"
		if !slices.ContainsFunc(known, func(expression *regexp.Regexp) bool { return expression.MatchString(text) }) {
			label, fresh = "NEW", fresh+1
		} else if !all {
			continue
		}
		_, _ = fmt.Fprintf(out, "%s %.400s (%d, such as %s)\n", label, text, len(t.findings[text]), path.Base(t.findings[text][0]))
	}
	_, _ = fmt.Fprintf(out, "%s: %s; %d findings, %d of them new\n", kind, t.summary, len(t.findings), fresh)
	return fresh
}
