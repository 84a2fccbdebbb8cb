package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"updraft/infra/sandbox/internal/wire"
	"updraft/infra/sandbox/lambdamem"
	"updraft/infra/sandbox/s3mem"
	"updraft/infra/sandbox/states"
)

// Lambda retries an event twice after an error, and for hours when throttled. It waits minutes where we wait this.
const (
	eventRetries    = 2
	eventRetryDelay = time.Second
)

func (s *Sandbox) objectCreated(e s3mem.Created) {
	under := func(prefix string) bool { return strings.HasPrefix(e.Object.Key, prefix) }
	if e.Bucket.Name == Bucket && slices.ContainsFunc(s.wiring.Rules[UploadsRule].KeyPrefixes, under) {
		s.emit(UploadsRule, "arn:aws:s3:::"+Bucket, wire.JSON(e).Body)
	}
}

func (s *Sandbox) statusChanged(x states.Execution) {
	if slices.Contains(s.wiring.Rules[DeadRunsRule].Statuses, x.Status) {
		s.emit(DeadRunsRule, x.ARN, x.EventDetail())
	}
}

func (s *Sandbox) emit(name, resource string, detail json.RawMessage) {
	rule := s.wiring.Rules[name]
	event := wire.JSON(map[string]any{
		"version": "0", "id": uuid.NewString(), "source": rule.Source, "detail-type": rule.DetailType, "account": s.AccountID(),
		"time": time.Now().UTC().Format(time.RFC3339), "region": Region, "resources": []string{resource}, "detail": detail,
	}).Body
	s.spawn(func() {
		if s.sleep(s.cfg.Latency.Event) {
			s.send(name, event)
		}
	})
}

func (s *Sandbox) send(rule string, event []byte) {
	deliver := func() { s.spawn(func() { s.deliver(s.wiring.Rules[rule].Function, event) }) }
	if s.cfg.Deliver != nil {
		s.cfg.Deliver(rule, event, deliver)
	} else {
		deliver()
	}
}

func (s *Sandbox) deliver(function string, event []byte) {
	for failures := 0; ; {
		_, err := s.Invoke(s.ctx, function, event)
		failure, failed := errors.AsType[*lambdamem.Error](err)
		if !failed {
			return
		}
		if failure.Type != lambdamem.Throttled {
			if failures++; failures > eventRetries {
				s.logf("%s failed %d times, so its event is dropped: %v", function, failures, err)
				return
			}
		}
		if !s.sleep(eventRetryDelay) {
			return
		}
	}
}

func (s *Sandbox) startSchedules() error {
	for name, period := range s.cfg.Periods {
		if s.wiring.Rules[name].Period == 0 || period <= 0 {
			return fmt.Errorf("Periods[%q] must name a schedule and be positive", name)
		}
	}
	for name, rule := range s.wiring.Rules {
		if period := cmp.Or(s.cfg.Periods[name], rule.Period); period > 0 {
			s.spawn(func() {
				for s.sleep(period) {
					s.send(name, []byte(rule.Input))
				}
			})
		}
	}
	return nil
}

// Fire runs a schedule, SettleRule or DriftRule, now. It returns when sweep has, with sweep's error.
func (s *Sandbox) Fire(ctx context.Context, schedule string) error {
	rule := s.wiring.Rules[schedule]
	if rule.Period == 0 {
		return fmt.Errorf("the sandbox has no schedule %q", schedule)
	}
	_, err := s.Invoke(ctx, rule.Function, []byte(rule.Input))
	return err
}

// Invoke calls one of the installation's functions once, and waits for it.
func (s *Sandbox) Invoke(ctx context.Context, function string, payload []byte) ([]byte, error) {
	return s.invoke(ctx, functionARN(s.AccountID(), function), payload)
}
