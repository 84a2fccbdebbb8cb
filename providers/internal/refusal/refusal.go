// Package refusal classifies by its message an error whose code says too little, where that holds for one call only.
package refusal

import (
	"slices"
	"strings"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// Passing has a refusal retried if it says one of these lower-case phrases. It returns any other err as it is.
func Passing(err error, phrases ...string) error {
	if kit.Code(err) == "" {
		return err
	}
	message := strings.ToLower(err.Error())
	if !slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) }) {
		return err
	}
	return &providers.Error{Class: providers.Transient, Err: kit.Classify(err, nil).Err}
}
