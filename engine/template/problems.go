package template

import (
	"cmp"
	"fmt"
	"slices"

	"updraft/events"
)

// The codes of errors.
const (
	codeSyntax           = "SYNTAX_ERROR"
	codeEncoding         = "BAD_ENCODING"
	codeDuplicateKey     = "DUPLICATE_KEY"
	codeLimit            = "LIMIT_EXCEEDED"
	codeAmbiguous        = "AMBIGUOUS_VALUE"
	codeStructure        = "INVALID_TEMPLATE"
	codeUnknownFunction  = "UNKNOWN_FUNCTION"
	codeFunction         = "INVALID_FUNCTION"
	codeUnknownName      = "UNKNOWN_REFERENCE"
	codeUnknownAttribute = "UNKNOWN_ATTRIBUTE"
	codeSkipped          = "SKIPPED_RESOURCE"
	codeMapping          = "MAPPING_NOT_FOUND"
	codeCycle            = "CIRCULAR_DEPENDENCY"
	codeMissingProperty  = "MISSING_PROPERTY"
	codeProperty         = "INVALID_PROPERTY"
	codeUnknownParameter = "UNKNOWN_PARAMETER"
	codeMissingParameter = "MISSING_PARAMETER"
	codeParameter        = "INVALID_PARAMETER"
	codeSSMNotFound      = "SSM_PARAMETER_NOT_FOUND"
	codeNotBootstrapped  = "NOT_BOOTSTRAPPED"
	codeRule             = "RULE_FAILED"
	codeImport           = "EXPORT_NOT_FOUND"
	codeStackOutput      = "STACK_OUTPUT_NOT_FOUND"
	codeExport           = "INVALID_EXPORT"
	codeReference        = "INVALID_DYNAMIC_REFERENCE"
	codeSecret           = "SECRET_NOT_ALLOWED"
	codeLate             = "VALUE_NOT_KNOWN_YET"
	codeNeedsTransform   = "TRANSFORM_REQUIRED"
	codeMacro            = "UNSUPPORTED_MACRO"
	codeSignal           = "UNSUPPORTED_SIGNAL"
	codeFile             = "FILE_NOT_READ"

	// CodeLookupFailed is the code of an error from Input.Account. The template may be sound, so a retry can help.
	CodeLookupFailed = "LOOKUP_FAILED"
)

// The codes of warnings and notes.
const (
	codeSignalSkipped = "SIGNAL_SKIPPED"
	codeUpdatePolicy  = "UPDATE_POLICY_IGNORED"
	codeIgnored       = "SETTING_IGNORED"
	codeUnchecked     = "NOT_CHECKED"
	codeUnresolved    = "REFERENCE_NOT_RESOLVED"
	codeKept          = "PARAMETER_KEPT"
)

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
	var out []events.Problem
	for problem := range p.files {
		out = append(out, problem)
	}
	slices.SortFunc(out, func(a, b events.Problem) int {
		return cmp.Or(cmp.Compare(p.files[a], p.files[b]), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.LogicalID, b.LogicalID), cmp.Compare(a.Message, b.Message))
	})
	return out
}

func (s *site) problem(code string, line int, format string, args []any) events.Problem {
	message := fmt.Sprintf(format, args...)
	if s.subject != "" {
		message = s.subject + ": " + message
	}
	if s.file != "" {
		message = "in " + s.file + ": " + message
	}
	return events.Problem{Code: code, Message: message, LogicalID: cmp.Or(s.logicalID, s.address), Line: line}
}

// fail records an error. Once a limit is passed, what follows from stopping is not recorded.
func (s *site) fail(code string, line int, format string, args ...any) {
	if !s.stopped {
		s.errors.add(s.number, s.problem(code, line, format, args))
		s.stopped = code == codeLimit || s.errors.full()
	}
}

func (s *site) warn(code string, line int, format string, args ...any) {
	s.warnings.add(s.number, s.problem(code, line, format, args))
}

func (s *site) note(code string, line int, format string, args ...any) {
	s.notes.add(s.number, s.problem(code, line, format, args))
}
