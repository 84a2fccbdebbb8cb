package ccapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"updraft/providers"
	"updraft/schema"
)

// AWS's limits.
const (
	clientTokenLife = 36 * time.Hour
	requestLife     = 7 * 24 * time.Hour
	maxDocument     = 262144
)

const inProgress = "IN_PROGRESS"

var clientTokenForm = regexp.MustCompile(`^[-A-Za-z0-9+/=]{0,128}$`)

type progressEvent struct {
	TypeName, RequestToken     string
	Operation, OperationStatus string
	EventTime                  float64
	Identifier                 string `json:",omitempty"`
	ErrorCode                  string `json:",omitempty"`
	StatusMessage              string `json:",omitempty"`
}

type eventReply struct{ ProgressEvent progressEvent }

type request struct {
	event    progressEvent
	accepted time.Time
	// content is what a call with the same client token must repeat.
	content [5]string
	holds   resourceKey
}

// job is an accepted operation.
type job struct {
	// identifier is the resource's, where it is known from the start.
	identifier string
	// step does the work, or some of it. With a wait, it is called again after that time.
	step func() (identifier string, wait time.Duration, err error)
}

// planner checks a call and returns its job. Whatever the job makes up comes from seed.
type planner func(ctx context.Context, t *schema.Type, in *input, seed string) (job, error)

func (s *Server) submit(ctx context.Context, op providers.Op, in *input, plan planner) (any, error) {
	switch {
	case !clientTokenForm.MatchString(in.ClientToken):
		return nil, refuse("ValidationException", "Value at 'clientToken' must have at most 128 of the characters [-A-Za-z0-9+/=]")
	case len([]rune(in.DesiredState+in.PatchDocument)) > maxDocument:
		return nil, refuse("ValidationException", "The document must have length less than or equal to %d", maxDocument)
	}
	t, err := s.lookup(in.TypeName)
	if err != nil {
		return nil, err
	}
	content := [5]string{string(op), in.TypeName, in.Identifier, in.DesiredState, in.PatchDocument}
	in.Identifier = plainIdentifier(t, in.Identifier)
	s.mu.Lock()
	reply, err := s.admit(in, content)
	seed := digest(fmt.Sprint(in.ClientToken, content, time.Now().UnixNano()))
	if in.ClientToken == "" {
		seed = digest(seed + strconv.Itoa(len(s.requests)))
	}
	s.mu.Unlock()
	if reply != nil || err != nil {
		return reply, err
	}
	work, planErr := plan(ctx, t, in, seed)
	duration := s.cfg.Duration(t.Name, op)

	s.mu.Lock()
	defer s.mu.Unlock()
	// Another call may have come while the lock was free.
	if reply, err := s.admit(in, content); reply != nil || err != nil {
		return reply, err
	}
	if planErr != nil {
		return nil, planErr
	}
	r := &request{accepted: time.Now(), content: content, event: progressEvent{
		TypeName: t.Name, RequestToken: uuid(digest(seed + strconv.Itoa(len(s.requests)))),
		Operation: strings.ToUpper(string(op)), Identifier: work.identifier,
	}}
	r.setStatus(inProgress)
	s.requests, s.byToken[r.event.RequestToken] = append(s.requests, r), r
	if in.ClientToken != "" {
		s.byClient[in.ClientToken] = r
	}
	if op != providers.Create {
		r.holds = resourceKey{t.Name, in.Identifier}
		s.busy[r.holds] = r
	}
	s.schedule(r, work, duration)
	return &eventReply{r.event}, nil
}

// admit answers a repeated call, and refuses one that clashes with another. It needs the lock.
func (s *Server) admit(in *input, content [5]string) (*eventReply, error) {
	if first := s.byClient[in.ClientToken]; first != nil && time.Since(first.accepted) < clientTokenLife {
		if first.content != content {
			return nil, refuse("ClientTokenConflictException",
				"ClientToken is already associated with an existing operation with RequestToken %s", first.event.RequestToken)
		}
		return &eventReply{first.event}, nil
	}
	if holder := s.busy[resourceKey{in.TypeName, in.Identifier}]; holder != nil {
		return nil, refuse("ConcurrentOperationException",
			"Another operation is in progress on %s with RequestToken %s", in.Identifier, holder.event.RequestToken)
	}
	return nil, nil
}

// schedule uses timers, because a goroutine that still sleeps when a test ends would fail testing/synctest.
func (s *Server) schedule(r *request, work job, after time.Duration) {
	time.AfterFunc(after, func() {
		s.mu.Lock()
		wanted := r.event.OperationStatus == inProgress && s.ctx.Err() == nil
		s.mu.Unlock()
		if !wanted {
			return
		}
		identifier, wait, err := work.step()
		s.mu.Lock()
		defer s.mu.Unlock()
		if identifier != "" {
			r.event.Identifier = identifier
		}
		switch {
		case r.event.OperationStatus != inProgress:
		case err != nil:
			r.event.ErrorCode, r.event.StatusMessage = errorCodeOf(err), err.Error()
			s.finish(r, "FAILED")
		case wait > 0:
			s.schedule(r, work, wait)
		default:
			s.finish(r, "SUCCESS")
		}
	})
}

func (s *Server) finish(r *request, status string) {
	r.setStatus(status)
	delete(s.busy, r.holds)
}

func (r *request) setStatus(status string) {
	r.event.OperationStatus, r.event.EventTime = status, float64(time.Now().UnixMilli())/1000
}

func (s *Server) find(token string) (*request, error) {
	if r := s.byToken[token]; r != nil && time.Since(r.accepted) < requestLife {
		return r, nil
	}
	return nil, refuse("RequestTokenNotFoundException", "Request with token %s was not found", token)
}

func (s *Server) status(in *input) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.find(in.RequestToken)
	if err != nil {
		return nil, err
	}
	return eventReply{r.event}, nil
}

func (s *Server) cancel(in *input) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, err := s.find(in.RequestToken)
	if err != nil {
		return nil, err
	}
	switch status := r.event.OperationStatus; status {
	case inProgress:
		s.finish(r, "CANCEL_COMPLETE")
	case "SUCCESS", "FAILED":
		return nil, refuse("ValidationException", "Request in status %s cannot be cancelled", status)
	}
	return eventReply{r.event}, nil
}

func (s *Server) listRequests(in *input) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	passes := func(filter []string, value string) bool { return len(filter) == 0 || slices.Contains(filter, value) }
	events := []progressEvent{}
	for _, r := range s.requests {
		if filter := in.ResourceRequestStatusFilter; time.Since(r.accepted) < requestLife &&
			passes(filter.Operations, r.event.Operation) && passes(filter.OperationStatuses, r.event.OperationStatus) {
			events = append(events, r.event)
		}
	}
	return struct{ ResourceRequestStatusSummaries []progressEvent }{events}, nil
}

func failure(class providers.Class, format string, args ...any) error {
	return &providers.Error{Class: class, Err: fmt.Errorf(format, args...)}
}

func notFound(key resourceKey) error {
	return failure(providers.NotFound, "Resource of type '%s' with identifier '%s' was not found.", key.typeName, key.identifier)
}

func isNotFound(err error) bool { return err != nil && providers.ClassOf(err) == providers.NotFound }

// errorCodeOf gives the code that a handler would fail with.
func errorCodeOf(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "ServiceTimeout"
	}
	return map[providers.Class]string{
		providers.Terminal: "GeneralServiceException", providers.Invalid: "InvalidRequest", providers.Denied: "AccessDenied",
		providers.Throttled: "Throttling", providers.Transient: "ResourceConflict", providers.Unclear: "ServiceInternalError",
		providers.NotFound: "NotFound", providers.AlreadyExists: "AlreadyExists", providers.NotUpdatable: "NotUpdatable",
	}[providers.ClassOf(err)]
}

// exceptionOf gives the exception for a read handler's failure.
func exceptionOf(err error) string {
	switch code := errorCodeOf(err); code {
	case "NotFound":
		return "ResourceNotFoundException"
	case "GeneralServiceException":
		return code
	default:
		return code + "Exception"
	}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func uuid(hex string) string {
	return fmt.Sprintf("%s-%s-4%s-a%s-%s", hex[:8], hex[8:12], hex[12:15], hex[15:18], hex[18:30])
}
