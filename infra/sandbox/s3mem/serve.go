package s3mem

import (
	"encoding/xml"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	maxKey      = 1024
	maxMetadata = 2048
	maxPresign  = 7 * 24 * 60 * 60
)

type apiError struct {
	XMLName       xml.Name `xml:"Error"`
	Code, Message string
	status        int
}

func refuse(status int, code, message string) *apiError {
	return &apiError{status: status, Code: code, Message: message}
}

func notImplemented(what string) *apiError {
	return refuse(http.StatusNotImplemented, "NotImplemented", "The simulated S3 does not implement "+what)
}

func noSuchKey() *apiError {
	return refuse(http.StatusNotFound, "NoSuchKey", "The specified key does not exist.")
}

func preconditionFailed() *apiError {
	return refuse(http.StatusPreconditionFailed, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold")
}

func malformedXML() *apiError {
	return refuse(http.StatusBadRequest, "MalformedXML", "The XML you provided was not well-formed or did not validate against our published schema")
}

// call is one request.
type call struct {
	*Store
	w      http.ResponseWriter
	method string
	header http.Header
	query  url.Values
	bucket *bucket
	key    string
	body   []byte
	// checksum is the header name and value that the body was checked against.
	checksum [2]string
}

// Do serves a client's request with no socket, so that a Store can be an SDK's HTTPClient.
func (s *Store) Do(r *http.Request) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	if err := r.Context().Err(); err != nil {
		return nil, err
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w.Result(), nil
}

// ServeHTTP serves the S3 API. It checks a presigned URL's expiry and signed headers, but no signature.
func (s *Store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{Store: s, w: w, method: r.Method, header: r.Header.Clone(), query: r.URL.Query()}
	if err := c.serve(r); err != nil {
		c.reply(err.status, err)
	}
}

func (c *call) reply(status int, body any) *apiError {
	c.w.Header().Set("Content-Type", "application/xml")
	c.w.WriteHeader(status)
	if c.method != http.MethodHead {
		_, _ = io.WriteString(c.w, xml.Header) // an error means that the client has gone
		_ = xml.NewEncoder(c.w).Encode(body)
	}
	return nil
}

func (c *call) serve(r *http.Request) *apiError {
	host := r.Host
	if host == "" {
		host = r.URL.Host
	}
	name, _, _ := strings.Cut(host, ".")
	if c.key = strings.TrimPrefix(r.URL.Path, "/"); !c.Has(name) {
		name, c.key, _ = strings.Cut(c.key, "/")
	}
	if c.bucket = c.buckets[name]; c.bucket == nil {
		return refuse(http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist")
	}
	if err := c.checkPresigned(); err != nil {
		return err
	}
	for _, h := range []string{"X-Amz-Expected-Bucket-Owner", "X-Amz-Source-Expected-Bucket-Owner"} {
		if owner := c.header.Get(h); owner != "" && owner != c.cfg.Account {
			return refuse(http.StatusForbidden, "AccessDenied", "Access Denied")
		}
	}
	if len(c.key) > maxKey {
		return refuse(http.StatusBadRequest, "KeyTooLongError", "Your key is too long")
	}
	operation := Operation(r, name, c.key)
	if err := c.readBody(r, operation != "CompleteMultipartUpload"); err != nil {
		return err
	}
	return c.dispatch(operation)
}

func (c *call) dispatch(operation string) *apiError {
	switch operation {
	case "PutObject":
		return c.put()
	case "CopyObject":
		return c.copy()
	case "GetObject", "HeadObject":
		return c.get()
	case "GetObjectTagging":
		return c.tagging()
	case "DeleteObject":
		return c.delete()
	case "DeleteObjects":
		return c.deleteMany()
	case "ListObjectsV2":
		return c.list()
	case "ListObjectVersions":
		return c.listVersions()
	case "CreateMultipartUpload":
		return c.startUpload()
	case "UploadPart", "CompleteMultipartUpload", "AbortMultipartUpload":
		return c.continueUpload()
	case "HeadBucket":
		return nil
	case "GetBucketLocation":
		return c.reply(http.StatusOK, struct {
			XMLName xml.Name `xml:"LocationConstraint"`
		}{})
	case "GetBucketVersioning":
		return c.reply(http.StatusOK, struct {
			XMLName xml.Name `xml:"VersioningConfiguration"`
			Status  string
		}{Status: "Enabled"})
	case "GetPublicAccessBlock":
		return c.reply(http.StatusOK, struct {
			XMLName                                                                     xml.Name `xml:"PublicAccessBlockConfiguration"`
			BlockPublicAcls, BlockPublicPolicy, IgnorePublicAcls, RestrictPublicBuckets bool
		}{BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true})
	case "GetBucketNotificationConfiguration":
		return c.reply(http.StatusOK, struct {
			XMLName                  xml.Name `xml:"NotificationConfiguration"`
			EventBridgeConfiguration struct{}
		}{})
	case "CreateBucket":
		return refuse(http.StatusConflict, "BucketAlreadyOwnedByYou", "This bucket belongs to the installation")
	}
	return notImplemented(operation + " for the installation's buckets")
}

// checkPresigned also turns back into headers those that presigning moved to the query.
func (c *call) checkPresigned() *apiError {
	var expires time.Time
	switch {
	case c.query.Has("X-Amz-Signature"):
		signed, err := time.Parse("20060102T150405Z", c.query.Get("X-Amz-Date"))
		life, _ := strconv.Atoi(c.query.Get("X-Amz-Expires"))
		if err != nil || life < 1 || life > maxPresign {
			return refuse(http.StatusBadRequest, "AuthorizationQueryParametersError", "X-Amz-Date must be a time, and X-Amz-Expires from 1 to 604800 seconds")
		}
		expires = signed.Add(time.Duration(life) * time.Second)
		for name := range strings.SplitSeq(c.query.Get("X-Amz-SignedHeaders"), ";") {
			if name != "host" && name != "content-length" && c.header.Get(name) == "" {
				return refuse(http.StatusForbidden, "SignatureDoesNotMatch", "The header "+name+" was signed but not sent")
			}
		}
	case c.query.Has("Signature"):
		epoch, _ := strconv.ParseInt(c.query.Get("Expires"), 10, 64)
		expires = time.Unix(epoch, 0)
	default:
		return nil
	}
	if time.Now().After(expires) {
		return refuse(http.StatusForbidden, "AccessDenied", "Request has expired")
	}
	for name := range c.query {
		if strings.HasPrefix(strings.ToLower(name), "x-amz-") {
			c.header.Set(name, c.query.Get(name))
		}
	}
	return nil
}
