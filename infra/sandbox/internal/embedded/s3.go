package embedded

import (
	"net/http"

	"updraft/infra/sandbox/internal/wire"
	"updraft/infra/sandbox/s3mem"
)

// bucket guards against kumo's habit of taking a setting that it lacks for the bucket itself: a PUT would
// create the bucket, and a DELETE delete it.
func (a *Account) bucket(c *wire.Call) *wire.Response {
	switch setting := s3mem.Subresource(c.Request); setting {
	case "":
		r := a.forward(c)
		if ownership := c.Request.Header.Get("X-Amz-Object-Ownership"); c.Operation == "CreateBucket" && r.OK() && ownership != "" {
			a.keep("bucket "+c.Bucket, "ownershipControls", "<OwnershipControls><Rule>"+wire.Element("ObjectOwnership", ownership)+"</Rule></OwnershipControls>")
		}
		if c.Operation == "DeleteBucket" && r.OK() {
			delete(a.kept, "bucket "+c.Bucket)
		}
		return r
	case "cors":
		return a.bucketSetting(c, setting, c.Fail(http.StatusNotFound, "NoSuchCORSConfiguration", "The CORS configuration does not exist"))
	case "ownershipControls":
		return a.bucketSetting(c, setting, c.Fail(http.StatusNotFound, "OwnershipControlsNotFoundError", "The bucket ownership controls were not found"))
	case "replication":
		return a.bucketSetting(c, setting, c.Fail(http.StatusNotFound, "ReplicationConfigurationNotFoundError", "The replication configuration was not found"))
	case "accelerate":
		return a.bucketSetting(c, setting, wire.XML(http.StatusOK, "<AccelerateConfiguration/>"))
	case "notification":
		// kumo is not told: it would report each delivery that it cannot make on standard output.
		return a.bucketSetting(c, setting, wire.XML(http.StatusOK, "<NotificationConfiguration/>"))
	case "publicAccessBlock", "encryption", "policy", "website", "lifecycle", "tagging":
		return a.forward(c)
	case "versioning", "logging", "object-lock", "delete":
		if c.Request.Method != http.MethodDelete {
			return a.forward(c)
		}
	case "acl", "location", "requestPayment", "versions", "uploads":
		if c.Request.Method == http.MethodGet {
			return a.forward(c)
		}
		if c.Operation == "PutBucketAcl" && c.Request.Header.Get("X-Amz-Acl") == "private" {
			return a.bucketSetting(c, setting, nil) // which is what kumo reads back
		}
	}
	return c.Unsupported(remedy)
}

// bucketSetting keeps a setting whose GET returns the document of its PUT.
func (a *Account) bucketSetting(c *wire.Call, setting string, unset *wire.Response) *wire.Response {
	head := c.WithBody(nil)
	head.Request = c.Request.Clone(c.Request.Context())
	head.Request.Method, head.Request.URL.RawQuery = http.MethodHead, ""
	if !a.forward(head).OK() {
		return c.Fail(http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist")
	}
	bucket := "bucket " + c.Bucket
	switch c.Request.Method {
	case http.MethodPut:
		a.keep(bucket, setting, string(c.Body))
		return wire.Empty(http.StatusOK)
	case http.MethodDelete:
		delete(a.kept[bucket], setting)
		return wire.Empty(http.StatusNoContent)
	}
	if document, ok := a.kept[bucket][setting]; ok {
		return wire.XML(http.StatusOK, document)
	}
	return unset
}
