"""What is inside a header's file. Meta takes the upload, and fails each message only later."""

from io import BytesIO

from pymediainfo import MediaInfo, Track

from campaigns.models import Media

EXPORT_AGAIN = "Export it again as an MP4 with H.264 video and one AAC sound track, or none."


def problem_with(file: Media) -> str:
    """Empty for a file that WhatsApp takes, and where we cannot tell."""
    if file.content_type.startswith("image/"):
        pictures = _inspect(file).image_tracks
        if pictures and (flaw := _picture_flaw(pictures[0])):
            return f"{file} {flaw}, which WhatsApp does not take. Save it again as 8-bit RGB."
    elif file.content_type.startswith("video/") and (flaw := _video_flaw(_inspect(file))):
        return f"{file} {flaw}, so WhatsApp cannot play it. {EXPORT_AGAIN}"
    return ""


def _inspect(file: Media) -> MediaInfo:
    return MediaInfo.parse(BytesIO(file.data))


def _picture_flaw(picture: Track) -> str:
    # A JPEG has no transparency, so a fourth channel is black ink, whatever MediaInfo calls it.
    if picture.format == "JPEG" and len(picture.color_space or "") == len("CMYK"):
        return "is in CMYK, the colours for print"
    if isinstance(picture.bit_depth, int) and picture.bit_depth > 8:
        return f"has {picture.bit_depth}-bit colour"
    return ""


def _video_flaw(info: MediaInfo) -> str:
    videos = [track.format or track.codec_id for track in info.video_tracks]
    sounds = [track.format or track.codec_id for track in info.audio_tracks]
    if others := [name for name in videos if name != "AVC"]:
        return f"has {others[0]} video"
    if sounds and not videos:
        return "has sound but no video"
    if len(sounds) > 1:
        return f"has {len(sounds)} sound tracks"
    if sounds and sounds != ["AAC"]:
        return f"has {sounds[0]} sound"
    return "is cut short" if any(track.istruncated for track in info.general_tracks) else ""
