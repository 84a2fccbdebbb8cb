package providers

import (
	"context"
	"sync"

	"golang.org/x/time/rate"

	"updraft/schema"
)

// A survey is many reads at one moment, such as the checks before a destroy. They keep to AWS's rates together, and
// may share an answer.
type survey struct{ limiters, answers sync.Map }

type surveyKey struct{}

// WithSurvey returns a context whose reads make up one survey.
func WithSurvey(ctx context.Context) context.Context {
	return context.WithValue(ctx, surveyKey{}, new(survey))
}

// Pace waits until the survey, if there is one, may make another call from a bucket of package schema.
func Pace(ctx context.Context, bucket string) error {
	s, ok := ctx.Value(surveyKey{}).(*survey)
	b := schema.BucketNamed(bucket)
	if !ok || b.Rate == 0 {
		return nil
	}
	limiter, _ := s.limiters.LoadOrStore(bucket, rate.NewLimiter(rate.Limit(b.Rate), max(1, b.Burst/2)))
	return limiter.(*rate.Limiter).Wait(ctx)
}

// Shared calls ask once for all in the survey that give the same key. Without a survey, it returns the zero value.
func Shared[T any](ctx context.Context, key string, ask func() T) (answer T) {
	s, ok := ctx.Value(surveyKey{}).(*survey)
	if !ok {
		return answer
	}
	// Virtual time stands still while anything waits for a sync.Once, but not for a channel.
	type call struct {
		done   chan struct{}
		answer T
	}
	stored, asked := s.answers.LoadOrStore(key, &call{done: make(chan struct{})})
	c := stored.(*call)
	if !asked {
		c.answer = ask()
		close(c.done)
	}
	<-c.done
	return c.answer
}
