/* The DICOM attributes that Tomolith reads or writes, with the types that implicit files omit. */
#ifndef TL_IO_DICOM_ATTRIBUTES_H
#define TL_IO_DICOM_ATTRIBUTES_H

#include <stdbool.h>
#include <stdint.h>

/* ROW(keyword, tag, value representation, traits), by rising tag. The groups from 7029 on are those
 * of DICOM-CT-PD, whose two dictionaries differ in the meaning of the first two shifts. */
#define DICOM_ATTRIBUTES(ROW)                                                          \
    ROW(FileMetaInformationGroupLength, 0x00020000, UL, 0)                             \
    ROW(FileMetaInformationVersion, 0x00020001, OB, 0)                                 \
    ROW(MediaStorageSOPClassUID, 0x00020002, UI, 0)                                    \
    ROW(MediaStorageSOPInstanceUID, 0x00020003, UI, 0)                                 \
    ROW(TransferSyntaxUID, 0x00020010, UI, 0)                                          \
    ROW(ImplementationClassUID, 0x00020012, UI, 0)                                     \
    ROW(SpecificCharacterSet, 0x00080005, CS, DICOM_CARRIED)                           \
    ROW(ImageType, 0x00080008, CS, 0)                                                  \
    ROW(SOPClassUID, 0x00080016, UI, 0)                                                \
    ROW(SOPInstanceUID, 0x00080018, UI, 0)                                             \
    ROW(StudyDate, 0x00080020, DA, DICOM_CARRIED | DICOM_ALWAYS)                       \
    ROW(SeriesDate, 0x00080021, DA, 0)                                                 \
    ROW(ContentDate, 0x00080023, DA, 0)                                                \
    ROW(StudyTime, 0x00080030, TM, DICOM_CARRIED | DICOM_ALWAYS)                       \
    ROW(SeriesTime, 0x00080031, TM, 0)                                                 \
    ROW(ContentTime, 0x00080033, TM, 0)                                                \
    ROW(AccessionNumber, 0x00080050, SH, DICOM_CARRIED | DICOM_ALWAYS)                 \
    ROW(Modality, 0x00080060, CS, 0)                                                   \
    ROW(Manufacturer, 0x00080070, LO, 0)                                               \
    ROW(ReferringPhysicianName, 0x00080090, PN, DICOM_CARRIED | DICOM_ALWAYS)          \
    ROW(StudyDescription, 0x00081030, LO, DICOM_CARRIED)                               \
    ROW(SeriesDescription, 0x0008103E, LO, 0)                                          \
    ROW(DerivationDescription, 0x00082111, ST, 0)                                      \
    ROW(CreatorVersionUID, 0x00089123, UI, 0)                                          \
    ROW(PatientName, 0x00100010, PN, DICOM_CARRIED | DICOM_ALWAYS)                     \
    ROW(PatientID, 0x00100020, LO, DICOM_CARRIED | DICOM_ALWAYS | DICOM_UNIFORM)       \
    ROW(IssuerOfPatientID, 0x00100021, LO, DICOM_CARRIED)                              \
    ROW(PatientBirthDate, 0x00100030, DA, DICOM_CARRIED | DICOM_ALWAYS)                \
    ROW(PatientSex, 0x00100040, CS, DICOM_CARRIED | DICOM_ALWAYS)                      \
    ROW(PatientAge, 0x00101010, AS, DICOM_CARRIED)                                     \
    ROW(PatientSize, 0x00101020, DS, DICOM_CARRIED)                                    \
    ROW(PatientWeight, 0x00101030, DS, DICOM_CARRIED)                                  \
    ROW(BodyPartExamined, 0x00180015, CS, DICOM_CARRIED)                               \
    ROW(SliceThickness, 0x00180050, DS, 0)                                             \
    ROW(KVP, 0x00180060, DS, DICOM_CARRIED | DICOM_ALWAYS)                             \
    ROW(HUCalibrationFactor, 0x00180061, DS, 0)                                        \
    ROW(SpacingBetweenSlices, 0x00180088, DS, 0)                                       \
    ROW(SoftwareVersions, 0x00181020, LO, 0)                                           \
    ROW(PatientPosition, 0x00185100, CS, DICOM_CARRIED | DICOM_ALWAYS | DICOM_UNIFORM) \
    ROW(SpiralPitchFactor, 0x00189311, FD, 0)                                          \
    ROW(StudyInstanceUID, 0x0020000D, UI, DICOM_CARRIED)                               \
    ROW(SeriesInstanceUID, 0x0020000E, UI, 0)                                          \
    ROW(StudyID, 0x00200010, SH, DICOM_CARRIED | DICOM_ALWAYS)                         \
    ROW(SeriesNumber, 0x00200011, IS, 0)                                               \
    ROW(AcquisitionNumber, 0x00200012, IS, DICOM_ALWAYS)                               \
    ROW(InstanceNumber, 0x00200013, IS, 0)                                             \
    ROW(ImagePositionPatient, 0x00200032, DS, 0)                                       \
    ROW(ImageOrientationPatient, 0x00200037, DS, 0)                                    \
    ROW(FrameOfReferenceUID, 0x00200052, UI, DICOM_CARRIED)                            \
    ROW(Laterality, 0x00200060, CS, DICOM_CARRIED)                                     \
    ROW(PositionReferenceIndicator, 0x00201040, LO, DICOM_CARRIED | DICOM_ALWAYS)      \
    ROW(SliceLocation, 0x00201041, DS, 0)                                              \
    ROW(SamplesPerPixel, 0x00280002, US, DICOM_UNIFORM)                                \
    ROW(PhotometricInterpretation, 0x00280004, CS, DICOM_UNIFORM)                      \
    ROW(NumberOfFrames, 0x00280008, IS, 0)                                             \
    ROW(Rows, 0x00280010, US, DICOM_UNIFORM)                                           \
    ROW(Columns, 0x00280011, US, DICOM_UNIFORM)                                        \
    ROW(PixelSpacing, 0x00280030, DS, 0)                                               \
    ROW(BitsAllocated, 0x00280100, US, DICOM_UNIFORM)                                  \
    ROW(BitsStored, 0x00280101, US, DICOM_UNIFORM)                                     \
    ROW(HighBit, 0x00280102, US, DICOM_UNIFORM)                                        \
    ROW(PixelRepresentation, 0x00280103, US, DICOM_UNIFORM)                            \
    ROW(WindowCenter, 0x00281050, DS, 0)                                               \
    ROW(WindowWidth, 0x00281051, DS, 0)                                                \
    ROW(RescaleIntercept, 0x00281052, DS, 0)                                           \
    ROW(RescaleSlope, 0x00281053, DS, 0)                                               \
    ROW(RescaleType, 0x00281054, LO, DICOM_UNIFORM)                                    \
    ROW(AcquisitionContextSequence, 0x00400555, SQ, 0)                                 \
    ROW(TomolithCreator, 0x00710010, LO, 0)                                            \
    ROW(TomolithMetadata, 0x00711001, UT, 0)                                           \
    ROW(DetectorCreator, 0x70290010, LO, 0)                                            \
    ROW(DetectorElementTransverseSpacing, 0x70291002, FL, DICOM_UNIFORM)               \
    ROW(DetectorElementAxialSpacing, 0x70291006, FL, DICOM_UNIFORM)                    \
    ROW(DetectorShape, 0x7029100B, CS, DICOM_UNIFORM)                                  \
    ROW(NumberofDetectorRows, 0x70291010, US, DICOM_UNIFORM)                           \
    ROW(NumberofDetectorColumns, 0x70291011, US, DICOM_UNIFORM)                        \
    ROW(DynamicsCreator, 0x70310010, LO, 0)                                            \
    ROW(DetectorFocalCenterAngularPosition, 0x70311001, FL, 0)                         \
    ROW(DetectorFocalCenterAxialPosition, 0x70311002, FL, 0)                           \
    ROW(DetectorFocalCenterRadialDistance, 0x70311003, FL, DICOM_UNIFORM)              \
    ROW(ConstantRadialDistance, 0x70311031, FL, DICOM_UNIFORM)                         \
    ROW(DetectorCentralElement, 0x70311033, FL, DICOM_UNIFORM)                         \
    ROW(SourceCreator, 0x70330010, LO, 0)                                              \
    ROW(SourceAngularPositionShift, 0x7033100B, FL, 0)                                 \
    ROW(SourceAxialPositionShift, 0x7033100C, FL, 0)                                   \
    ROW(SourceRadialDistanceShift, 0x7033100D, FL, 0)                                  \
    ROW(FlyingFocalSpotMode, 0x7033100E, CS, DICOM_UNIFORM)                            \
    ROW(NumberofSourceAngularSteps, 0x70331013, US, 0)                                 \
    ROW(NumberofSpectra, 0x70331061, US, 0)                                            \
    ROW(SpectrumIndex, 0x70331063, US, 0)                                              \
    ROW(Timestamp, 0x70331067, FL, 0)                                                  \
    ROW(DefinitionsCreator, 0x70370010, LO, 0)                                         \
    ROW(TypeofProjectionData, 0x70371009, CS, 0)                                       \
    ROW(TypeofProjectionGeometry, 0x7037100A, CS, 0)                                   \
    ROW(FlagsCreator, 0x70390010, LO, 0)                                               \
    ROW(LogFlag, 0x70391009, CS, DICOM_UNIFORM)                                        \
    ROW(WaterCreator, 0x70410010, LO, 0)                                               \
    ROW(WaterAttenuationCoefficient, 0x70411001, DS, 0)                                \
    ROW(PixelData, 0x7FE00010, OW, 0)

enum {
    DICOM_CARRIED = 1, /* it goes from an input to the series that is derived from it */
    DICOM_ALWAYS = 2,  /* an image has it, if only empty */
    DICOM_UNIFORM = 4  /* all files of a series have the same bytes for it */
};

#define DICOM_NAME(keyword, tag, vr, traits) DCM_##keyword,
typedef enum dicom_key { DICOM_ATTRIBUTES(DICOM_NAME) DICOM_KEYS } dicom_key;

typedef struct dicom_attribute {
    const char *keyword;
    uint32_t tag;
    char vr[3];
    int traits;
} dicom_attribute;

extern const dicom_attribute dicom_attributes[DICOM_KEYS];

#define DICOM_IMPLICIT_SYNTAX "1.2.840.10008.1.2"
#define DICOM_EXPLICIT_SYNTAX "1.2.840.10008.1.2.1"
#define DICOM_STORAGE_CLASS "1.2.840.10008.5.1.4.1.1."
#define DICOM_CT_IMAGE_CLASS DICOM_STORAGE_CLASS "2"
#define DICOM_RAW_DATA_CLASS DICOM_STORAGE_CLASS "66"
#define DICOM_MAGIC "DICM"
#define DICOM_OWN_CREATOR "TOMOLITH"
enum { DICOM_PREAMBLE_BYTES = 128 };

/* Whether an explicit element of this type has a length of four bytes, after two unused ones. */
bool dicom_has_long_length(const char *vr);

#endif
