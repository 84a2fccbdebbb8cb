package s3mem

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Subresource returns the query parameter that selects a bucket's or an object's setting, or "".
func Subresource(r *http.Request) string {
	for _, name := range slices.Sorted(maps.Keys(r.URL.Query())) {
		switch name {
		case "accelerate", "acl", "analytics", "attributes", "cors", "delete", "encryption", "intelligent-tiering",
			"inventory", "legal-hold", "lifecycle", "location", "logging", "metrics", "notification", "object-lock",
			"ownershipControls", "policy", "policyStatus", "publicAccessBlock", "replication", "requestPayment",
			"restore", "retention", "select", "tagging", "torrent", "uploadId", "uploads", "versioning", "versions",
			"website", "abac", "metadataConfiguration", "metadataTable", "renameObject":
			return name
		}
	}
	return ""
}

// Operation names the S3 operation of a request for a bucket and key, either of which may be "".
func Operation(r *http.Request, bucket, key string) string {
	sub, copies := Subresource(r), r.Header.Get("X-Amz-Copy-Source") != ""
	noun := "Bucket"
	if key != "" {
		noun = "Object"
	}
	switch request := r.Method + " " + noun + " " + sub; {
	case bucket == "":
		return "ListBuckets"
	case request == "GET Bucket " && r.URL.Query().Get("list-type") == "2":
		return "ListObjectsV2"
	case request == "PUT Object " && copies:
		return "CopyObject"
	case request == "PUT Object uploadId" && copies:
		return "UploadPartCopy"
	default:
		if name := irregularOperation(request); name != "" {
			return name
		}
	}
	verb := capitalize(strings.ToLower(r.Method))
	switch sub {
	case "publicAccessBlock":
		return verb + "PublicAccessBlock"
	case "object-lock":
		return verb + "ObjectLockConfiguration"
	case "intelligent-tiering":
		return verb + "BucketIntelligentTieringConfiguration"
	case "accelerate", "analytics", "inventory", "lifecycle", "metrics", "notification":
		sub += "Configuration"
	}
	return verb + noun + capitalize(sub)
}

func irregularOperation(request string) string {
	switch request {
	case "GET Bucket ":
		return "ListObjects"
	case "PUT Bucket ":
		return "CreateBucket"
	case "GET Bucket versions":
		return "ListObjectVersions"
	case "GET Bucket uploads":
		return "ListMultipartUploads"
	case "POST Bucket delete":
		return "DeleteObjects"
	case "DELETE Bucket lifecycle":
		return "DeleteBucketLifecycle"
	case "POST Object uploads":
		return "CreateMultipartUpload"
	case "PUT Object uploadId":
		return "UploadPart"
	case "GET Object uploadId":
		return "ListParts"
	case "POST Object uploadId":
		return "CompleteMultipartUpload"
	case "DELETE Object uploadId":
		return "AbortMultipartUpload"
	}
	return ""
}

func capitalize(s string) string {
	if s == "" {
		return ""
	}
	return strings.ToUpper(s[:1]) + s[1:]
}
