package main

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"updraft/providers"
	"updraft/providers/cloudcontrol"
	"updraft/providers/internal/kit"
)

// judgeErrors classifies each row of tables with the columns service, status, code and message.
func judgeErrors(folder fs.FS, tables []string) (*tally, error) {
	result, classes := &tally{}, map[string]int{}
	for _, name := range tables {
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		for index, line := range strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n") {
			row := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
			if strings.TrimSpace(line) == "" || line[0] == '#' || row[0] == "service" {
				continue
			}
			status, err := strconv.Atoi(row[min(1, len(row)-1)])
			if err != nil || len(row) < 4 {
				return nil, fmt.Errorf("line %d of %s is not a service, a status, a code and a message, with tabs between", index+1, name)
			}
			class := classOf(row[0], refusal(status, row[2], row[3]))
			classes[string(class)]++
			if doubt := doubtOf(class, status, row[2], row[3]); doubt != "" {
				result.find(name, "%s: %s %s: %s", doubt, row[0], row[2], row[3])
			}
		}
	}
	var counts []string
	for _, class := range kit.Keys(classes) {
		counts = append(counts, fmt.Sprintf("%d %s", classes[class], class))
	}
	result.summary = strings.Join(counts, ", ")
	return result, nil
}

func classOf(service string, refused error) providers.Class {
	if service != "cloudcontrol" {
		return kit.Classify(refused, nil).Class
	}
	provider := cloudcontrol.New(answering(func(string, any) (any, error) { return nil, refused }))
	_, err := provider.Read(context.Background(), &providers.Request{Scope: scope(), Type: "AWS::SQS::Queue", Prior: &providers.Record{PhysicalID: "id"}})
	return providers.ClassOf(err)
}

var (
	saysMissing = regexp.MustCompile(`(?i)not ?found|(does ?not|doesn't|non)[ -]?exist|no ?such|cannot be found|could not find|invalid .* identifier specified`)
	saysTaken   = regexp.MustCompile(`(?i)already|duplicate|exists`)
)

// doubtOf holds a class against what the error's own status and words say. The recordings are of tests that provoke
// a refusal, so one that would be repeated needs a reason.
func doubtOf(class providers.Class, status int, code, message string) string {
	retried := class == providers.Transient || class == providers.Throttled || class == providers.Unclear
	switch passing := status == http.StatusTooManyRequests || status >= http.StatusInternalServerError && status != http.StatusNotImplemented; {
	case retried && !passing:
		return "retried"
	case passing && !retried:
		return "not retried"
	case class == providers.NotFound && status != http.StatusNotFound && !saysMissing.MatchString(message):
		return "taken for missing"
	case class != providers.NotFound && status == http.StatusNotFound:
		return "not taken for missing"
	case class == providers.AlreadyExists && !saysTaken.MatchString(message):
		return "taken for a taken name"
	case class == providers.Terminal && strings.Contains(strings.ToLower(code+message), "already exist"):
		return "not taken for a taken name"
	case class == providers.Denied && status != http.StatusForbidden && status != http.StatusBadRequest && status != http.StatusUnauthorized:
		return "taken for a denial"
	}
	return ""
}
