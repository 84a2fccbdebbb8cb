package simulation

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"updraft/infra/sandbox"
)

const handlerARN = "arn:aws:lambda:" + sandbox.Region + ":" + accountID + ":function:handler"

type customRequest struct {
	RequestType, ResponseURL, StackId, RequestId, LogicalResourceId, PhysicalResourceId string
	ResourceProperties                                                                  struct{ Generation, Note string }
}

// handleCustom is the handler of the custom resources. It acts once for each request id, and answers up to 20 s
// after it has returned. It needs the lock.
func (w *world) handleCustom(c *sandbox.Call) *sandbox.Response {
	var r customRequest
	if err := json.Unmarshal(c.Body, &r); err != nil {
		w.violate("the handler cannot read its request: %v", err)
	}
	status := "SUCCESS"
	id, repeated := w.requests[r.RequestId]
	switch {
	case r.RequestType != "Delete" && strings.Contains(r.ResourceProperties.Note, poison):
		status, id = "FAILED", cmp.Or(r.PhysicalResourceId, "failed-"+r.RequestId)
	case !repeated:
		id = w.actOn(r, c)
		w.requests[r.RequestId] = id
		w.ledger.observe(c)
	}
	answer := reply(map[string]string{
		"Status": status, "Reason": "the handler has run", "PhysicalResourceId": id,
		"StackId": r.StackId, "RequestId": r.RequestId, "LogicalResourceId": r.LogicalResourceId,
	}).Body
	delay := w.upTo(time.Second, "answer "+r.RequestId)
	if w.draw("late answer "+r.RequestId) < 0.2 {
		delay *= 20
	}
	w.background.Go(func() {
		time.Sleep(delay)
		w.answer(r.ResponseURL, answer)
	})
	return reply(struct{}{})
}

// actOn returns the physical id. A new generation is a new resource.
func (w *world) actOn(r customRequest, c *sandbox.Call) string {
	t, wanted := w.account.things[r.PhysicalResourceId], r.ResourceProperties
	switch {
	case r.RequestType == "Delete":
		if t != nil {
			w.touch(t, c)
			w.account.remove(t)
		}
		return r.PhysicalResourceId
	case t != nil && t.attributes["generation"] == wanted.Generation:
		w.touch(t, c)
		t.tags["note"] = wanted.Note
	default:
		t = &thing{
			typeName: customType, id: "custom-" + r.RequestId, key: r.LogicalResourceId, ownership: ownership{stack: callerOf(c).stack()},
			tags: map[string]string{"note": wanted.Note}, attributes: map[string]string{"generation": wanted.Generation},
		}
		w.account.things[t.id] = t
	}
	return t.id
}

// answer tries again after a fault, as the usual libraries for handlers do.
func (w *world) answer(url string, body []byte) {
	for range 8 {
		request, err := http.NewRequest(http.MethodPut, url, bytes.NewReader(body))
		if err != nil {
			w.locked(func() { w.violate("the response URL is none: %v", err) })
			return
		}
		if response, err := w.box.AWSConfig().HTTPClient.Do(request); err == nil {
			if _ = response.Body.Close(); response.StatusCode == http.StatusOK {
				return
			}
		}
	}
}
