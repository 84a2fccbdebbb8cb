package template

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"updraft/events"
)

// CodeLookupFailed is the code of an error from Input.Account. The template may be sound, so a retry can help.
const CodeLookupFailed = events.CodeLookupFailed

// problemList gathers problems, each once.
type problemList struct {
	// files has the number of the file that each problem is in.
	files map[events.Problem]int
}

func (p *problemList) add(file int, problem events.Problem) {
	if p.files == nil {
		p.files = map[events.Problem]int{}
	}
	if !p.full() {
		p.files[problem] = file
	}
}

func (p *problemList) any() bool { return len(p.files) > 0 }

func (p *problemList) full() bool { return len(p.files) >= maxProblems }

// sorted returns the problems by file and line.
func (p *problemList) sorted() []events.Problem {
	return slices.SortedFunc(maps.Keys(p.files), func(a, b events.Problem) int {
		return cmp.Or(cmp.Compare(p.files[a], p.files[b]), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.LogicalID, b.LogicalID), cmp.Compare(a.Message, b.Message))
	})
}

func (s *site) problem(code string, line int, format string, args []any) events.Problem {
	logicalID, prefix := s.blame(s.logicalID)
	message := prefix + fmt.Sprintf(format, args...)
	if s.subject != "" {
		message = s.subject + ": " + message
	}
	if s.file != "" {
		message = "in " + s.file + ": " + message
	}
	return events.Problem{Code: code, Message: message, LogicalID: cmp.Or(logicalID, s.address), Line: line}
}

// fail records an error. Once a limit is passed, what follows from stopping is not recorded.
func (s *site) fail(code string, line int, format string, args ...any) {
	if !s.stopped {
		s.errors.add(s.number, s.problem(code, line, format, args))
		s.stopped = code == events.CodeLimitExceeded || s.errors.full()
	}
}

func (s *site) warn(code string, line int, format string, args ...any) {
	s.warnings.add(s.number, s.problem(code, line, format, args))
}

func (s *site) note(code string, line int, format string, args ...any) {
	s.notes.add(s.number, s.problem(code, line, format, args))
}
