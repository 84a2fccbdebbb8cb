package lambdamem_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambda/messages"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/sandbox/lambdamem"
)

func service(t *testing.T, cfg lambdamem.Config, handler func(context.Context) error) *lambdamem.Service {
	cfg.Functions = map[string]lambdamem.Function{"f": {Timeout: time.Minute, New: func() lambda.Handler { return lambda.NewHandler(handler) }}}
	s := lambdamem.New(cfg)
	t.Cleanup(s.Close)
	return s
}

func errorType(err error) string {
	if e, ok := errors.AsType[*lambdamem.Error](err); ok {
		return e.Type
	}
	return fmt.Sprint(err)
}

func TestErrorNamesAndWhichInstancesSurvive(t *testing.T) {
	for want, c := range map[string]struct {
		handler    func(context.Context) error
		coldStarts int
	}{
		"errorString":      {func(context.Context) error { return errors.New("no") }, 1},
		"wrapError":        {func(context.Context) error { return fmt.Errorf("a: %w", errors.New("no")) }, 1},
		"Chosen":           {func(context.Context) error { return messages.InvokeResponse_Error{Type: "Chosen"} }, 1},
		"string":           {func(context.Context) error { panic("no") }, 2},
		lambdamem.TimedOut: {func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }, 2},
		lambdamem.Exited:   {func(ctx context.Context) error { lambdamem.Kill(ctx); return nil }, 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := service(t, lambdamem.Config{}, c.handler)
			began := time.Now()
			for range 2 {
				_, err := s.Invoke(t.Context(), "arn:aws:lambda:us-east-1:000000000000:function:f", nil)
				assert.Equal(t, want, errorType(err))
			}
			assert.Equal(t, lambdamem.Stats{Calls: 2, Errors: 2, ColdStarts: c.coldStarts, Busy: time.Since(began)}, s.Stats()["f"], want)
		})
	}
}

func TestThrottlesOverTheAccountLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := service(t, lambdamem.Config{Concurrency: 1}, func(context.Context) error { time.Sleep(time.Second); return nil })
		go func() { _, _ = s.Invoke(t.Context(), "f", nil) }()
		synctest.Wait()
		_, err := s.Invoke(t.Context(), "f", nil)
		assert.Equal(t, lambdamem.Throttled, errorType(err))
		time.Sleep(2 * time.Second)
		_, err = s.Invoke(t.Context(), "f", nil)
		assert.NoError(t, err)
	})
}

func TestColdStartsCostTime(t *testing.T) {
	for fresh, want := range map[bool]time.Duration{false: 350 * time.Millisecond, true: 650 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			s := service(t, lambdamem.Config{Fresh: fresh, Overhead: 25 * time.Millisecond, ColdStart: 300 * time.Millisecond},
				func(context.Context) error { return nil })
			start := time.Now()
			for range 2 {
				_, err := s.Invoke(t.Context(), "f", nil)
				require.NoError(t, err)
			}
			assert.Equal(t, want, time.Since(start))
		})
	}
}

func TestACallOutlivesItsCallerButNotItsTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan bool, 2)
		s := service(t, lambdamem.Config{}, func(ctx context.Context) error {
			for range 2 {
				time.Sleep(40 * time.Second)
				ended <- lambdamem.Ended(context.WithoutCancel(ctx))
			}
			return nil
		})
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		start := time.Now()
		_, err := s.Invoke(ctx, "f", nil)
		assert.Equal(t, lambdamem.TimedOut, errorType(err))
		assert.Equal(t, time.Minute, time.Since(start))
		assert.Equal(t, []bool{false, true}, []bool{<-ended, <-ended})
	})
}
