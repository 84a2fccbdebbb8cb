package embedded

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"slices"

	"updraft/infra/sandbox/internal/wire"
)

const kumoQueues = "http://localhost:4566/" + ID + "/"

// queue gives queue URLs the host that the caller used, and keeps the attributes that kumo drops.
func (a *Account) queue(c *wire.Call) *wire.Response {
	in := decode(c.Body)
	name := cmp.Or(in.text("QueueName"), path.Base(in.text("QueueUrl")))
	queue := "queue " + name
	r := a.forward(c)
	if !r.OK() {
		return r
	}
	switch c.Operation {
	case "CreateQueue", "SetQueueAttributes":
		given := decode(in["Attributes"])
		for _, attribute := range []string{"KmsMasterKeyId", "KmsDataKeyReusePeriodSeconds", "SqsManagedSseEnabled",
			"RedriveAllowPolicy", "RedrivePolicy", "DeduplicationScope", "FifoThroughputLimit", "Policy"} {
			if given[attribute] != nil {
				a.keep(queue, attribute, given.text(attribute))
			}
		}
	case "DeleteQueue":
		delete(a.kept, queue)
	case "GetQueueAttributes":
		var wanted []string
		_ = json.Unmarshal(in["AttributeNames"], &wanted) // none is asked for
		attributes := decode(decode(r.Body)["Attributes"])
		for attribute, value := range a.kept[queue] {
			delete(attributes, attribute)
			if value != "" && (slices.Contains(wanted, "All") || slices.Contains(wanted, attribute)) {
				attributes[attribute] = encode(value)
			}
		}
		r.Body = encode(object{"Attributes": encode(attributes)})
		return r
	case "ListQueueTags":
		return r
	}
	r.Body = bytes.ReplaceAll(r.Body, []byte(kumoQueues), []byte("http://"+c.Request.Host+"/"+ID+"/"))
	return r
}
