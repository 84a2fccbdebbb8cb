// Package gateway holds what the providers of API Gateway's two APIs share.
package gateway

import (
	"errors"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/providers"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/s3file"
)

// Taken is Facts.Errors for the types whose create reports a taken place as a conflict.
func Taken() map[string]providers.Class {
	return map[string]providers.Class{"ConflictException": providers.AlreadyExists}
}

// ARN returns the ARN by which a resource is tagged, which has no account.
func ARN(o *kit.Operation, path string) *string {
	return aws.String("arn:" + o.Partition + ":apigateway:" + o.Region + "::" + path)
}

// Search pages through a listing, and returns the first item that matches, or nil.
func Search[T any](page func(token *string) (items []T, next *string, err error), matches func(T) bool) (*T, error) {
	for token := (*string)(nil); ; {
		items, next, err := page(token)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			if matches(item) {
				return &item, nil
			}
		}
		if token = next; aws.ToString(token) == "" {
			return nil, nil
		}
	}
}

// AccessLog is where and how a stage logs its requests.
type AccessLog struct {
	DestinationArn string
	Format         string
}

// ForAPI drops the ":*" that ends a log group's Arn attribute, which CloudFormation accepts and the API does not.
func (l *AccessLog) ForAPI() *AccessLog {
	if l == nil {
		return nil
	}
	return &AccessLog{strings.TrimSuffix(l.DestinationArn, ":*"), l.Format}
}

// AsDeclared returns l with the destination spelled as in declared, if it is the same one.
func (l *AccessLog) AsDeclared(declared *AccessLog) *AccessLog {
	if l != nil && declared != nil && l.DestinationArn == declared.ForAPI().DestinationArn {
		return &AccessLog{declared.DestinationArn, l.Format}
	}
	return l
}

// Object is a BodyS3Location.
type Object struct {
	Bucket  string `cfn:",required"`
	Key     string `cfn:",required"`
	Version string
}

// Definition is an API's OpenAPI document: Body, or else Object, which must have ETag if that is set.
type Definition struct {
	Body   any
	Object *Object
	ETag   string
}

// Given tells whether the template has a definition.
func (d Definition) Given() bool { return d.Body != nil || d.Object != nil }

// Validate refuses a definition that is given twice or is no document.
func (d Definition) Validate() error {
	switch d.Body.(type) {
	case nil:
		return nil
	case string, map[string]any:
		if d.Object != nil {
			return errors.New("Body and BodyS3Location exclude each other: remove one")
		}
		return nil
	}
	return errors.New("Body must be an OpenAPI document, as an object or as text")
}

// largestDefinition is API Gateway's quota on an imported file, in MB.
const largestDefinition = 6

// Text returns the document, from S3 if need be.
func (d Definition) Text(o *kit.Operation) ([]byte, error) {
	if text, ok := d.Body.(string); ok {
		return []byte(text), nil
	}
	if d.Object == nil {
		return []byte(kit.DocumentOf(d.Body)), nil
	}
	return s3file.File{Location: s3file.Location(*d.Object), Property: "BodyS3Location", ETag: d.ETag, Megabytes: largestDefinition}.Read(o)
}
