"""Made-up files in each layout, all of the hours from 2024-03-15 00:00 UTC."""

from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from aerostrata.config import Config
from aerostrata.readers.files import read_source
from aerostrata.readers.source import Source

START = datetime(2024, 3, 15, tzinfo=UTC)
SETTINGS = {"timezone": "UTC", "size_cut_um": 2.5}

_EBAS = """20 1001
Originator
Organisation
Submitter
ACTRIS
1 1
2024 03 15 2024 04 01
0.041667
days from file reference point
3
1 1 1
99999.999999 999.9 9.999
end_time of measurement, days from the file reference point
pm25_mass, ug/m3
numflag
0
3
Data definition: EBAS_1.1
Matrix: pm25
starttime endtime PM flag"""

#: Each format's header and row. `s` and `e` open and close the hour; `b` closes it in Beijing.
LAYOUTS = {
    "table": ("time,pm25", "{s:%Y-%m-%dT%H:%MZ},{v}"),
    "cnemc": ("date,hour,type,1007A", "{b:%Y%m%d},{b.hour},PM2.5,{v}"),
    "beijing-municipal": ("date,hour,type,万柳", "{b:%Y%m%d},{b.hour},PM2.5,{v}"),
    "uci-beijing": (
        "year,month,day,hour,PM2.5,TEMP,PRES,DEWP,RAIN,WSPM,station",
        "{b.year},{b.month},{b.day},{b.hour},{v},10,1000,5,0,2,Wanliu",
    ),
    "openaq": (
        "location_id,sensors_id,location,datetime,lat,lon,parameter,units,value",
        "7,8,Park,{e:%Y-%m-%dT%H:%M:%S}+00:00,52.5,13.4,pm25,µg/m³,{v}",
    ),
    "eea": (
        "AirPollutant,Concentration,UnitOfMeasurement,DatetimeBegin,DatetimeEnd,Validity",
        "PM2.5,{v},µg/m3,{s:%Y-%m-%d %H:%M:%S} +00:00,{e:%Y-%m-%d %H:%M:%S} +00:00,1",
    ),
    "eea-download": (
        "Samplingpoint,Pollutant,Start,End,Value,Unit,AggType,Validity",
        "DE/SPO.1,6001,{e:%Y-%m-%d %H:%M:%S},{cet:%Y-%m-%d %H:%M:%S},{v},ug.m-3,hour,1",
    ),
    "uk-air": (
        'All Data GMT hour ending\n,,Cardiff Centre,,\nDate,time,"PM<sub>2.5</sub> particulate '
        'matter (Hourly measured)",status,unit',
        "{e:%d-%m-%Y,%H:%M},{v},R,ugm-3",
    ),
    "bam1020": ("Time,Conc(ug/m3),Qtot(m3),M,T,", "{e:%m/%d/%y %H:%M}, {v}, 0.834,0,0,"),
    "teom": (
        "Date,Time,tmoStatusCondition_0,tmoTEOMAMC_0,tmoTEOMARefMC_0",
        "{e:%Y/%m/%d,%H:%M:%S},0,{v},1.0",
    ),
    "ae33": (
        "Date(yyyy/MM/dd); Time(hh:mm:ss); Timebase; Pressure(Pa); Temperature(°C); Status; BC6;",
        "{s:%Y/%m/%d %H:%M:%S} 3600 101325 25.00 0 {ng} 5 0",
    ),
    "sunset-ocec": (
        "Sample ID,Thermal/Optical OC (ugC/LCm^3),Start Date/Time,Sample Time minutes",
        "RT1, {v} ,{s:%m/%d/%Y %I:%M:%S %p} , 60 ",
    ),
    "acsm": ("ACSM_time\tSO4\tOM", "{e:%Y/%m/%d %H:%M:%S}\t{v}\t{v}"),
    "ebas": (_EBAS, "{day:.6f} {next_day:.6f} {v} 0.000"),
}


def value(hour):
    return 20.5 + hour % 50


def sample(name, hours=6):
    header, row = LAYOUTS[name]

    def line(hour):
        s, e, cet, b = (START + timedelta(hours=hour + lead) for lead in (0, 1, 2, 9))
        days = {"day": hour / 24, "next_day": (hour + 1) / 24}
        return row.format(s=s, e=e, cet=cet, b=b, v=value(hour), ng=int(value(hour) * 1000), **days)

    return "\n".join([header, *map(line, range(hours)), ""])


def read(content, path="inbox/file.csv", station=None, **monitor):
    data = content if isinstance(content, bytes) else content.encode()
    config = Config.model_validate({"monitor": monitor, "station": station or {}})
    return read_source(Source(PurePath(path), data), config)
