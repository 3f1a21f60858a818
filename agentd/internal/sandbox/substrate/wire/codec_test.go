package wire

import (
	"reflect"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

// These are parts of messages that the protobuf library has too.
type (
	file struct {
		Name       string    `pb:"1"`
		Dependency []string  `pb:"3"`
		Messages   []message `pb:"4"`
		Options    *Empty    `pb:"8"`
	}
	message struct {
		Fields []field `pb:"2"`
	}
	field struct {
		Number   int32 `pb:"3"`
		Optional bool  `pb:"17"`
	}
)

func TestCodecAgreesWithTheProtobufLibrary(t *testing.T) {
	ours := file{"é", []string{"a", ""}, []message{{[]field{{-7, true}, {300, false}}}, {}}, &Empty{}}
	theirs := &descriptorpb.FileDescriptorProto{
		Name: new("é"), Dependency: []string{"a", ""}, Options: &descriptorpb.FileOptions{},
		MessageType: []*descriptorpb.DescriptorProto{
			{Field: []*descriptorpb.FieldDescriptorProto{{Number: new(int32(-7)), Proto3Optional: new(true)}, {Number: new(int32(300))}}}, {},
		},
	}
	var read descriptorpb.FileDescriptorProto
	if err := proto.Unmarshal(Marshal(ours), &read); err != nil || !proto.Equal(&read, theirs) {
		t.Errorf("the library reads %v, %v", &read, err)
	}
	theirs.Package = new("a field that is not known")
	data, _ := proto.Marshal(theirs)
	var got file
	if err := Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, ours) {
		t.Errorf("read %+v, %v", got, err)
	}
	if Unmarshal(data[:len(data)-1], &got) == nil || Unmarshal(data, new(One[int])) == nil {
		t.Error("a message that is cut short, or of another type, was read")
	}
}
